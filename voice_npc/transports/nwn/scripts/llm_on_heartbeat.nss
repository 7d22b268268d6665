// The module's OnHeartbeat: keeps the polling alive, and sweeps the areas that have players in them.

#include "llm_inc_sense"

void LLM_SweepOccupiedAreas()
{
    string sSwept = " ";
    object oPlayer = GetFirstPC();
    while (GetIsObjectValid(oPlayer))
    {
        object oArea = GetArea(oPlayer);
        if (GetIsObjectValid(oArea) && FindSubString(sSwept, " " + ObjectToString(oArea) + " ") < 0)
        {
            sSwept += ObjectToString(oArea) + " ";
            LLM_Sweep(oArea, 0.0);
        }
        oPlayer = GetNextPC();
    }
}

void main()
{
    if (LLM_Now() == GetLocalInt(OBJECT_SELF, "llm_tick_at_beat")) ExecuteScript("llm_poll", OBJECT_SELF);
    SetLocalInt(OBJECT_SELF, "llm_tick_at_beat", LLM_Now());
    DelayCommand(0.0, LLM_SweepOccupiedAreas());
    LLM_RunPrevious("llm_on_heartbeat");
}
