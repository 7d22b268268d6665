// Tells the bridge that the caller is under attack.

#include "llm_inc_ask"

// Pain interrupts the character's thought, so reporting every blow would leave it no time to answer any.
const int LLM_PAIN_SECONDS = 6;

void LLM_FeelPain(object oAttacker, int nDamage)
{
    object oNPC = OBJECT_SELF;
    if (!LLM_IsCharacter(oNPC) || !LLM_IsAvailable(oNPC) || LLM_Strategy(oNPC) == LLM_MAESTRO) return;
    if (!LLM_IsCreature(oAttacker) || oAttacker == oNPC) return;

    int bNews = LLM_CountBlow(oNPC, oAttacker, nDamage);
    if (!bNews && LLM_TimerRuns(oNPC, "llm_pain")) return;
    if (!GetIsPC(oAttacker) && !GetIsObjectValid(LLM_Audience(oNPC))) return;
    LLM_StartTimer(oNPC, "llm_pain", LLM_PAIN_SECONDS);
    LLM_Ask(oNPC, "pain", oAttacker, "", JsonObject());
}
