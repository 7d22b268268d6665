// Starts the module's loop that fetches replies four times a second. Starting it again retires the loop before.

#include "llm_inc_act"

const float LLM_TICK_SECONDS = 0.25;
const int LLM_REPLIES_PER_TICK = 25;
const int LLM_TURN_GAP_TICKS = 8;

// How long a reply waits, so that those who heard one line answer one after another. No reply to a player's words
// overtakes an earlier one, and nobody else is held up.
float LLM_SecondsUntilTurn(json jTicket)
{
    if (!LLM_IsOneOf(LLM_TextOf(jTicket, "kind"), "chat emote")) return 0.0;
    string sLatest = "llm_answered_" + LLM_TextOf(jTicket, "other");
    int nStart = GetLocalInt(OBJECT_SELF, sLatest);
    if (nStart > 0 && LLM_NumberOf(jTicket, "turn") > 0) nStart += LLM_TURN_GAP_TICKS;
    if (nStart < LLM_Now()) nStart = LLM_Now();
    SetLocalInt(OBJECT_SELF, sLatest, nStart);
    return (nStart - LLM_Now()) * LLM_TICK_SECONDS;
}

void LLM_Dispatch(string sReply)
{
    json jReply = JsonParse(sReply);
    json jTicket = LLM_TakeTicket(jReply);
    if (JsonGetType(jTicket) != JSON_TYPE_OBJECT) return;
    object oNPC = LLM_ObjectOf(jTicket, "npc");
    if (!LLM_IsAvailable(oNPC)) return;
    DelayCommand(LLM_SecondsUntilTurn(jTicket), AssignCommand(oNPC, LLM_Perform(jReply, jTicket)));
}

void LLM_Tick(int nLoop)
{
    if (nLoop != GetLocalInt(OBJECT_SELF, "llm_loop")) return;
    // First, so that nothing below can end the loop.
    DelayCommand(LLM_TICK_SECONDS, LLM_Tick(nLoop));
    SetLocalInt(OBJECT_SELF, "llm_tick", LLM_Now() + 1);
    int i;
    for (i = 0; i < LLM_REPLIES_PER_TICK; i++)
    {
        string sReply = LLM_Pop();
        if (sReply == "") return;
        LLM_Dispatch(sReply);
    }
}

void main()
{
    int nLoop = GetLocalInt(OBJECT_SELF, "llm_loop") + 1;
    SetLocalInt(OBJECT_SELF, "llm_loop", nLoop);
    DelayCommand(LLM_TICK_SECONDS, LLM_Tick(nLoop));
}
