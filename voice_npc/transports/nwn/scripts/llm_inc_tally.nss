// Who has attacked a character in its present fight, and how much damage each has dealt.

#include "llm_inc_cast"
#include "llm_inc_words"

const int LLM_FIGHT_OVER_SECONDS = 30;
const int LLM_MOST_ATTACKERS = 12;

// Damage so far, keyed by attacker.
json LLM_Tally(object oNPC)
{
    if (!LLM_TimerRuns(oNPC, "llm_fight")) return JsonObject();
    return GetLocalJson(oNPC, "llm_tally");
}

void LLM_EndFight(object oNPC)
{
    LLM_StartTimer(oNPC, "llm_fight", 0);
}

// Counts a blow. It is news if it is that attacker's first, or the first of theirs to do harm.
int LLM_CountBlow(object oNPC, object oAttacker, int nDamage)
{
    json jTally = LLM_Tally(oNPC);
    string sAttacker = ObjectToString(oAttacker);
    json jBefore = JsonObjectGet(jTally, sAttacker);
    SetLocalJson(oNPC, "llm_tally", JsonObjectSet(jTally, sAttacker, JsonInt(JsonGetInt(jBefore) + nDamage)));
    LLM_StartTimer(oNPC, "llm_fight", LLM_FIGHT_OVER_SECONDS);
    return JsonGetType(jBefore) == JSON_TYPE_NULL || (JsonGetInt(jBefore) == 0 && nDamage > 0);
}

// The living attackers, the most harmful first.
json LLM_Attackers(object oNPC)
{
    json jTally = LLM_Tally(oNPC);
    json jKeys = JsonObjectKeys(jTally);
    json jAttackers = JsonArray();
    int i;
    for (i = 0; i < JsonGetLength(jKeys) && GetScriptInstructionsRemaining() > LLM_SPARE_INSTRUCTIONS; i++)
    {
        object oAttacker = StringToObject(LLM_TextAt(jKeys, i));
        if (!GetIsObjectValid(oAttacker) || GetIsDead(oAttacker)) continue;
        int nDamage = LLM_NumberOf(jTally, LLM_TextAt(jKeys, i));
        int nAt = JsonGetLength(jAttackers);
        while (nAt > 0 && LLM_NumberOf(JsonArrayGet(jAttackers, nAt - 1), "damage") < nDamage) nAt--;
        if (nAt >= LLM_MOST_ATTACKERS) continue;

        json jAttacker = LLM_WithText(JsonObject(), "name", LLM_Name(oAttacker));
        jAttacker = LLM_WithText(jAttacker, "class", LLM_Classes(oAttacker));
        jAttacker = LLM_WithText(jAttacker, "health", LLM_Health(oAttacker));
        jAttacker = JsonObjectSet(jAttacker, "damage", JsonInt(nDamage));
        jAttackers = JsonArrayInsert(jAttackers, jAttacker, nAt < JsonGetLength(jAttackers) ? nAt : -1);
        if (JsonGetLength(jAttackers) > LLM_MOST_ATTACKERS) jAttackers = JsonArrayDel(jAttackers, LLM_MOST_ATTACKERS);
    }
    return jAttackers;
}
