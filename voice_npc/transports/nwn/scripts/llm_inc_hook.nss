// Puts our event scripts in front of a module's own, which keep running.

#include "llm_inc_cast"

void LLM_Hook(object oObject, int nEvent, string sScript)
{
    string sPrevious = GetEventScript(oObject, nEvent);
    if (sPrevious == sScript) return;
    SetLocalString(oObject, "llm_before_" + sScript, sPrevious);
    SetEventScript(oObject, nEvent, sScript);
}

// Runs the script whose place sScript took.
void LLM_RunPrevious(string sScript)
{
    string sPrevious = GetLocalString(OBJECT_SELF, "llm_before_" + sScript);
    if (sPrevious != "") ExecuteScript(sPrevious, OBJECT_SELF);
}

// Hooks a character and notes its post, once: hooking again over another system's hook would chain them in a circle.
void LLM_Adopt(object oNPC)
{
    // A copy of a creature inherits its variables, so the mark is the object itself rather than a flag.
    if (GetLocalObject(oNPC, "llm_adopted") == oNPC) return;
    SetLocalObject(oNPC, "llm_adopted", oNPC);
    SetLocalLocation(oNPC, "llm_post", GetLocation(oNPC));
    if (LLM_IsCreature(oNPC))
    {
        LLM_Hook(oNPC, EVENT_SCRIPT_CREATURE_ON_MELEE_ATTACKED, "llm_on_attacked");
        LLM_Hook(oNPC, EVENT_SCRIPT_CREATURE_ON_DAMAGED, "llm_on_damaged");
    }
    else
    {
        LLM_Hook(oNPC, EVENT_SCRIPT_PLACEABLE_ON_MELEEATTACKED, "llm_on_attacked");
        LLM_Hook(oNPC, EVENT_SCRIPT_PLACEABLE_ON_DAMAGED, "llm_on_damaged");
    }
    int nAsked = GetLocalInt(oNPC, "LLM_STRATEGY");
    if (nAsked != 0 && nAsked != LLM_Strategy(oNPC))
    {
        LLM_Log(GetTag(oNPC) + " cannot have LLM_STRATEGY " + IntToString(nAsked)
            + " and uses " + IntToString(LLM_Strategy(oNPC)) + ".");
    }
}
