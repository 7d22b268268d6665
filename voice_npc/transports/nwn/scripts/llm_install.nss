// The one hook. End the module's OnModuleLoad script with:
//
//     ExecuteScript("llm_install", OBJECT_SELF);

#include "llm_inc_sense"

void LLM_SweepEveryArea()
{
    float fDelay = 0.0;
    object oArea = GetFirstArea();
    while (GetIsObjectValid(oArea) && GetScriptInstructionsRemaining() > 1000)
    {
        LLM_Sweep(oArea, fDelay);
        fDelay += 0.01;
        oArea = GetNextArea();
    }
}

void main()
{
    if (!NWNXGetIsAvailable())
    {
        LLM_Log("NWNX:EE is not running, so the characters stay silent.");
        return;
    }
    object oModule = GetModule();
    SetLocalString(oModule, "llm_boot", GetStringLeft(GetRandomUUID(), 8));
    LLM_Hook(oModule, EVENT_SCRIPT_MODULE_ON_PLAYER_CHAT, "llm_on_chat");
    LLM_Hook(oModule, EVENT_SCRIPT_MODULE_ON_HEARTBEAT, "llm_on_heartbeat");
    AssignCommand(oModule, LLM_SweepEveryArea());
    ExecuteScript("llm_poll", oModule);
}
