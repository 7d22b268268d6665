// For your own scripts: the story state that characters' conditions read. Without oPC, a value is the world's.
//
// A change goes through the bridge, so reading it back in the same script still gives the old value.

#include "llm_inc_queue"

int LLM_ChangeStory(string sName, json jValue, int bAdds, object oPC)
{
    json jRequest = LLM_WithText(JsonObject(), "kind", "story");
    jRequest = LLM_WithText(jRequest, "name", sName);
    jRequest = JsonObjectSet(jRequest, "value", jValue);
    jRequest = JsonObjectSet(jRequest, "adds", JsonBool(bAdds));
    if (oPC != OBJECT_INVALID)
    {
        if (!GetIsPC(oPC)) return FALSE;
        jRequest = JsonObjectSet(jRequest, "player", LLM_WithText(JsonObject(), "id", GetObjectUUID(oPC)));
    }
    return LLM_Push(jRequest, JsonObject());
}

json LLM_ReadStory(string sName, object oPC)
{
    string sOwner = oPC == OBJECT_INVALID ? "" : GetObjectUUID(oPC) + ":";
    int nResult = NWNX_Redis_GET("llm_story:" + sOwner + GetStringLowerCase(sName));
    if (NWNX_Redis_GetResultType(nResult) != NWNX_REDIS_RESULT_STRING) return JsonNull();
    return JsonParse(NWNX_Redis_GetResultAsString(nResult));
}

// These four return FALSE if the change could not be sent.
int LLM_SetStoryFlag(string sName, int bValue, object oPC = OBJECT_INVALID)
{
    return LLM_ChangeStory(sName, JsonBool(bValue), FALSE, oPC);
}

int LLM_SetStoryInt(string sName, int nValue, object oPC = OBJECT_INVALID)
{
    return LLM_ChangeStory(sName, JsonInt(nValue), FALSE, oPC);
}

int LLM_AddStoryInt(string sName, int nAmount, object oPC = OBJECT_INVALID)
{
    return LLM_ChangeStory(sName, JsonInt(nAmount), TRUE, oPC);
}

int LLM_SetStoryString(string sName, string sValue, object oPC = OBJECT_INVALID)
{
    return LLM_ChangeStory(sName, JsonString(sValue), FALSE, oPC);
}

// A flag reads as TRUE or FALSE, and what was never set as 0.
int LLM_GetStoryInt(string sName, object oPC = OBJECT_INVALID)
{
    return JsonGetInt(LLM_ReadStory(sName, oPC));
}

string LLM_GetStoryString(string sName, object oPC = OBJECT_INVALID)
{
    return JsonGetString(LLM_ReadStory(sName, oPC));
}
