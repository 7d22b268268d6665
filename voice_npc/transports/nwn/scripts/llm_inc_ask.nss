// Builds and sends requests.

#include "llm_inc_hook"
#include "llm_inc_queue"
#include "llm_inc_scene"
#include "llm_inc_tally"

json LLM_DescribeNPC(object oNPC)
{
    string sId = GetLocalString(oNPC, "LLM_ID");
    json jNPC = LLM_WithText(JsonObject(), "id", sId != "" ? sId : GetTag(oNPC));
    jNPC = JsonObjectSet(jNPC, "object", LLM_Reference(oNPC));
    jNPC = LLM_WithText(jNPC, "name", LLM_Name(oNPC));
    jNPC = JsonObjectSet(jNPC, "strategy", JsonInt(LLM_Strategy(oNPC)));
    jNPC = LLM_WithText(jNPC, "persona", GetLocalString(oNPC, "LLM_PERSONA"));
    jNPC = LLM_WithText(jNPC, "profession", GetLocalString(oNPC, "LLM_PROFESSION"));
    jNPC = LLM_WithText(jNPC, "mood", GetLocalString(oNPC, "LLM_MOOD"));
    jNPC = LLM_WithText(jNPC, "secret", GetLocalString(oNPC, "LLM_SECRET"));
    jNPC = LLM_WithText(jNPC, "routine", GetLocalString(oNPC, "LLM_ROUTINE"));
    jNPC = LLM_WithText(jNPC, "prompt", GetLocalString(oNPC, "LLM_PROMPT"));
    jNPC = LLM_WithText(jNPC, "file", GetLocalString(oNPC, "LLM_PERSONA_FILE"));
    jNPC = LLM_WithText(jNPC, "factions", GetLocalString(oNPC, "LLM_FACTIONS"));
    jNPC = JsonObjectSet(jNPC, "stores", LLM_Split(GetLocalString(oNPC, "LLM_STORES")));
    jNPC = JsonObjectSet(jNPC, "quests", LLM_Split(GetLocalString(oNPC, "LLM_QUESTS")));

    // A placeable has no alignment of its own, and a shrine needs one to judge by.
    int bCreature = LLM_IsCreature(oNPC);
    string sAlignment = GetLocalString(oNPC, "LLM_ALIGNMENT");
    if (sAlignment == "" && bCreature) sAlignment = LLM_Alignment(oNPC);
    jNPC = LLM_WithText(jNPC, "alignment", sAlignment);
    jNPC = LLM_WithText(jNPC, "race", bCreature ? LLM_Race(oNPC) : "");
    return LLM_WithText(jNPC, "gender", bCreature ? LLM_Gender(oNPC) : "");
}

json LLM_DescribeOther(object oOther)
{
    json jOther = LLM_WithText(JsonObject(), "name", LLM_Name(oOther));
    if (LLM_IsExtra(oOther))
    {
        jOther = LLM_WithText(jOther, "id", "extra:" + GetTag(oOther));
        return JsonObjectSet(jOther, "extra", JsonBool(TRUE));
    }
    // Every spawned wolf would get a UUID of its own, and with it a place in the character's memory.
    jOther = LLM_WithText(jOther, "id", GetIsPC(oOther) ? GetObjectUUID(oOther) : "creature:" + GetTag(oOther));
    jOther = JsonObjectSet(jOther, "object", LLM_Reference(oOther));
    jOther = LLM_WithText(jOther, "race", LLM_Race(oOther));
    jOther = LLM_WithText(jOther, "alignment", LLM_Alignment(oOther));
    jOther = LLM_WithText(jOther, "class", LLM_Classes(oOther));
    return LLM_WithText(jOther, "health", LLM_Health(oOther));
}

// Asks what oNPC makes of oOther. sKind is chat, emote, sense or pain. jTicket is an object that comes back with the
// reply; its "line" and "turn", if any, go to the bridge as well. Returns FALSE if the request could not be sent.
int LLM_Ask(object oNPC, string sKind, object oOther, string sMessage, json jTicket)
{
    LLM_Adopt(oNPC);
    json jRequest = LLM_WithText(JsonObject(), "kind", sKind);
    jRequest = LLM_WithText(jRequest, "message", sMessage);
    jRequest = JsonObjectSet(jRequest, "npc", LLM_DescribeNPC(oNPC));
    jRequest = JsonObjectSet(jRequest, "player", LLM_DescribeOther(oOther));
    jRequest = LLM_WithText(jRequest, "player_state", LLM_Condition(oOther));
    jRequest = LLM_WithText(jRequest, "location_context", LLM_LocationContext(oNPC));
    jRequest = LLM_WithText(jRequest, "npc_health", LLM_Health(oNPC));
    jRequest = LLM_WithText(jRequest, "time_of_day", LLM_TimeOfDay());
    int bHostile = LLM_Strategy(oNPC) != LLM_MAESTRO && GetIsEnemy(oOther, oNPC);
    jRequest = JsonObjectSet(jRequest, "hostile", JsonBool(bHostile));
    jRequest = JsonObjectSet(jRequest, "nearby", LLM_Nearby(oNPC));
    jRequest = JsonObjectSet(jRequest, "places", LLM_Places(oNPC));
    jRequest = JsonObjectSet(jRequest, "attackers", LLM_Attackers(oNPC));
    if (LLM_TextOf(jTicket, "line") != "")
    {
        jRequest = JsonObjectSet(jRequest, "line", JsonObjectGet(jTicket, "line"));
        jRequest = JsonObjectSet(jRequest, "turn", JsonObjectGet(jTicket, "turn"));
    }

    jTicket = LLM_WithText(jTicket, "kind", sKind);
    jTicket = JsonObjectSet(jTicket, "npc", LLM_Reference(oNPC));
    jTicket = JsonObjectSet(jTicket, "other", LLM_Reference(oOther));
    return LLM_Push(jRequest, jTicket);
}
