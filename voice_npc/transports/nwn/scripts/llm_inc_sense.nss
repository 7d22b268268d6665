// Finds the characters in an area, and lets those near a player look around.

#include "llm_inc_ask"

const int LLM_SENSE_SECONDS = 30;
const int LLM_AMBIENT_SECONDS = 60;

void LLM_Visit(object oNPC)
{
    if (!LLM_IsAvailable(oNPC)) return;
    LLM_Adopt(oNPC);
    if (LLM_TimerRuns(oNPC, "llm_sensed") || IsInConversation(oNPC)) return;
    object oPlayer = LLM_Audience(oNPC);
    if (!GetIsObjectValid(oPlayer)) return;
    LLM_StartTimer(oNPC, "llm_sensed", LLM_Strategy(oNPC) == LLM_MAESTRO ? LLM_AMBIENT_SECONDS : LLM_SENSE_SECONDS);
    LLM_Ask(oNPC, "sense", oPlayer, "", JsonObject());
}

void LLM_SweepType(object oArea, int nType)
{
    object oObject = GetFirstObjectInArea(oArea, nType);
    while (GetIsObjectValid(oObject))
    {
        if (GetScriptInstructionsRemaining() < 1000)
        {
            if (!GetLocalInt(oArea, "llm_crowded")) LLM_Log(GetTag(oArea) + " has too many objects to search.");
            SetLocalInt(oArea, "llm_crowded", TRUE);
            return;
        }
        if (LLM_IsCharacter(oObject)) DelayCommand(0.0, LLM_Visit(oObject));
        oObject = GetNextObjectInArea(oArea, nType);
    }
}

// Each delayed call has an instruction limit of its own, so the work is split by area, by type and by character.
void LLM_Sweep(object oArea, float fDelay)
{
    DelayCommand(fDelay, LLM_SweepType(oArea, OBJECT_TYPE_CREATURE));
    DelayCommand(fDelay, LLM_SweepType(oArea, OBJECT_TYPE_PLACEABLE));
}
