// Extras: townsfolk with canned lines and no model.

#include "llm_inc_ask"

const int LLM_CANNED_SECONDS = 10;
const int LLM_STORE_SECONDS = 30;

// An exchange ends after this many lines from the extra, and neither side starts another for a while.
const int LLM_MOST_ROUNDS = 3;
const int LLM_BANTER_SECONDS = 45;
const float LLM_BANTER_PAUSE_SECONDS = 2.0;

int LLM_IsIdleExtra(object oExtra)
{
    return LLM_IsExtra(oExtra) && LLM_IsAvailable(oExtra) && !GetIsInCombat(oExtra);
}

// The lines of a "|"-separated variable, each in its turn.
string LLM_NextLine(object oExtra, string sVariable)
{
    json jLines = LLM_Split(GetLocalString(oExtra, sVariable), "|");
    if (JsonGetLength(jLines) == 0) return "";
    int nSaid = GetLocalInt(oExtra, "llm_said_" + sVariable);
    SetLocalInt(oExtra, "llm_said_" + sVariable, nSaid + 1);
    return LLM_TextAt(jLines, nSaid % JsonGetLength(jLines));
}

// The caller, an extra, has heard a player. Unless called by name, it leaves pauses for other conversation.
void LLM_ServePlayer(object oPlayer, int bNamed)
{
    object oExtra = OBJECT_SELF;
    if (!LLM_IsIdleExtra(oExtra) || GetIsEnemy(oPlayer, oExtra)) return;
    if (bNamed || !LLM_TimerRuns(oExtra, "llm_canned"))
    {
        LLM_StartTimer(oExtra, "llm_canned", LLM_CANNED_SECONDS);
        string sLine = LLM_NextLine(oExtra, "LLM_EXTRA_LINE");
        if (sLine != "") SpeakString(sLine);
    }
    object oStore = LLM_StoreByTag(GetLocalString(oExtra, "LLM_EXTRA_STORE"), oExtra);
    string sServed = "llm_served_" + ObjectToString(oPlayer);
    if (GetIsObjectValid(oStore) && (bNamed || !LLM_TimerRuns(oExtra, sServed)))
    {
        LLM_StartTimer(oExtra, sServed, LLM_STORE_SECONDS);
        OpenStore(oStore, oPlayer);
    }
}

void LLM_SayBanter(object oNPC, int nRound)
{
    object oExtra = OBJECT_SELF;
    if (!LLM_IsIdleExtra(oExtra) || !LLM_IsAvailable(oNPC) || !LLM_IsWithin(oExtra, oNPC, LLM_TALK_METRES)) return;
    if (!GetIsObjectValid(LLM_Audience(oNPC))) return;
    string sLine = LLM_NextLine(oExtra, "LLM_EXTRA_BANTER");
    if (sLine == "") sLine = LLM_NextLine(oExtra, "LLM_EXTRA_LINE");
    if (sLine == "") return;
    SpeakString(sLine);
    LLM_Ask(oNPC, "chat", oExtra, sLine, JsonObjectSet(JsonObject(), "round", JsonInt(nRound)));
}

// Has oExtra answer the caller, a character, after nRounds earlier answers in this exchange.
void LLM_Banter(object oExtra, int nRounds)
{
    object oNPC = OBJECT_SELF;
    if (nRounds >= LLM_MOST_ROUNDS || !LLM_IsIdleExtra(oExtra)) return;
    if (nRounds == 0 && (LLM_TimerRuns(oExtra, "llm_banter") || LLM_TimerRuns(oNPC, "llm_banter"))) return;
    LLM_StartTimer(oExtra, "llm_banter", LLM_BANTER_SECONDS);
    LLM_StartTimer(oNPC, "llm_banter", LLM_BANTER_SECONDS);
    AssignCommand(oExtra, DelayCommand(LLM_BANTER_PAUSE_SECONDS, LLM_SayBanter(oNPC, nRounds + 1)));
}

// The nearest extra within talking distance of the caller.
object LLM_NearestExtra()
{
    int nNth;
    for (nNth = 1; nNth <= LLM_MOST_EXAMINED; nNth++)
    {
        object oOther = LLM_NthThing(OBJECT_SELF, nNth);
        if (!LLM_IsWithin(OBJECT_SELF, oOther, LLM_TALK_METRES)) break;
        if (LLM_IsIdleExtra(oOther)) return oOther;
    }
    return OBJECT_INVALID;
}
