// The two Redis lists, and the record of requests that await a reply.
//
// Every Redis command blocks the game's thread, and returns the id of a result that lasts until the script ends.

#include "nwnx_redis"
#include "llm_inc_cast"

const string LLM_REQUESTS = "nwn_to_llm";
const string LLM_REPLIES = "llm_to_nwn";

// Beyond this the bridge is taken to be down, and new requests are refused.
const int LLM_MOST_WAITING = 5000;

// Tickets live in a ring, so that requests which are never answered cannot fill the server's memory.
const int LLM_TICKET_SLOTS = 16384;

string LLM_NextId()
{
    int nId = GetLocalInt(GetModule(), "llm_last_id") + 1;
    SetLocalInt(GetModule(), "llm_last_id", nId);
    return IntToString(nId);
}

string LLM_TicketSlot(string sId)
{
    return "llm_ticket_" + IntToString(StringToInt(sId) % LLM_TICKET_SLOTS);
}

int LLM_Refuse(string sReason)
{
    if (!LLM_TimerRuns(GetModule(), "llm_warned"))
    {
        LLM_StartTimer(GetModule(), "llm_warned", 60);
        LLM_Log("requests are being dropped: " + sReason);
    }
    return FALSE;
}

// Sends a request, and keeps jTicket (what carrying out the reply needs to know) under its id.
int LLM_Push(json jRequest, json jTicket)
{
    int nLength = NWNX_Redis_LLEN(LLM_REQUESTS);
    if (NWNX_Redis_GetResultType(nLength) != NWNX_REDIS_RESULT_INTEGER) return LLM_Refuse("Redis does not answer.");
    if (NWNX_Redis_GetResultAsInt(nLength) >= LLM_MOST_WAITING) return LLM_Refuse("the bridge is not reading them.");

    string sId = LLM_NextId();
    jRequest = JsonObjectSet(jRequest, "v", JsonInt(1));
    jRequest = LLM_WithText(jRequest, "id", sId);
    jRequest = LLM_WithText(jRequest, "boot", GetLocalString(GetModule(), "llm_boot"));
    int nPushed = NWNX_Redis_RPUSH(LLM_REQUESTS, JsonDump(jRequest));
    if (NWNX_Redis_GetResultType(nPushed) != NWNX_REDIS_RESULT_INTEGER) return LLM_Refuse("Redis refuses them.");
    SetLocalJson(GetModule(), LLM_TicketSlot(sId), LLM_WithText(jTicket, "id", sId));
    return TRUE;
}

// The next reply's text, or "" if there is none.
string LLM_Pop()
{
    int nResult = NWNX_Redis_LPOP(LLM_REPLIES);
    // An empty list would read as the text "(nil)".
    if (NWNX_Redis_GetResultType(nResult) != NWNX_REDIS_RESULT_STRING) return "";
    return NWNX_Redis_GetResultAsString(nResult);
}

// Uses up the ticket of the request that jReply answers. It is null for a repeat, a stray, or a reply to an earlier
// boot, whose object id may now belong to something else.
json LLM_TakeTicket(json jReply)
{
    if (LLM_NumberOf(jReply, "v") != 1) return JsonNull();
    if (LLM_TextOf(jReply, "boot") != GetLocalString(GetModule(), "llm_boot")) return JsonNull();
    string sId = LLM_TextOf(jReply, "id");
    json jTicket = GetLocalJson(GetModule(), LLM_TicketSlot(sId));
    if (LLM_TextOf(jTicket, "id") != sId) return JsonNull();
    if (LLM_TextOf(jTicket, "npc") != LLM_TextOf(jReply, "object")) return JsonNull();
    DeleteLocalJson(GetModule(), LLM_TicketSlot(sId));
    return jTicket;
}
