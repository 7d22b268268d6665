// Who takes part, how near they are, and what time it is.
//
// Variables in capitals (LLM_MOOD) are the builder's. Those in lower case (llm_post) are the scripts' own.

#include "llm_inc_text"

const int LLM_AGENT = 1;
const int LLM_COMMANDER = 2;
const int LLM_MAESTRO = 3;
const int LLM_SHRINE = 4;

const float LLM_WHISPER_METRES = 3.0;
const float LLM_TALK_METRES = 5.0;
const float LLM_NEARBY_METRES = 10.0;
const float LLM_LORE_METRES = 15.0;
const float LLM_AWAKE_METRES = 20.0;
const float LLM_BATTLE_METRES = 40.0;

const int LLM_TICKS_PER_SECOND = 4;

// A loop over the world stops with this many instructions left, so that its script can still finish.
const int LLM_SPARE_INSTRUCTIONS = 20000;

// Polling ticks so far. Unlike the game's calendar, they never jump when a DM sets the time.
int LLM_Now()
{
    return GetLocalInt(GetModule(), "llm_tick");
}

void LLM_StartTimer(object oOwner, string sTimer, int nSeconds)
{
    SetLocalInt(oOwner, sTimer, LLM_Now() + nSeconds * LLM_TICKS_PER_SECOND);
    // A creature stored in a database comes back with its variables, into a boot that counts from zero.
    SetLocalString(oOwner, sTimer, GetLocalString(GetModule(), "llm_boot"));
}

int LLM_TimerRuns(object oOwner, string sTimer)
{
    return LLM_Now() < GetLocalInt(oOwner, sTimer)
        && GetLocalString(oOwner, sTimer) == GetLocalString(GetModule(), "llm_boot");
}

void LLM_Log(string sMessage)
{
    WriteTimestampedLogEntry("voice-npc: " + sMessage);
}

// Objects travel in JSON as their runtime ids.
json LLM_Reference(object oObject)
{
    return JsonString(ObjectToString(oObject));
}

object LLM_ObjectOf(json jObject, string sKey)
{
    return StringToObject(LLM_TextOf(jObject, sKey));
}

// Whether a model plays this object. Sweeps ask it of everything in an area, so it is kept short.
int LLM_IsCharacter(object oObject)
{
    return (GetLocalInt(oObject, "LLM_STRATEGY")
            || GetLocalString(oObject, "LLM_PERSONA") + GetLocalString(oObject, "LLM_PROMPT")
                + GetLocalString(oObject, "LLM_PERSONA_FILE") + GetLocalString(oObject, "LLM_PROFESSION") != "")
        && !GetIsPC(oObject)
        && (GetObjectType(oObject) & (OBJECT_TYPE_CREATURE | OBJECT_TYPE_PLACEABLE));
}

int LLM_IsExtra(object oObject)
{
    return GetLocalString(oObject, "LLM_EXTRA_LINE") + GetLocalString(oObject, "LLM_EXTRA_BANTER")
            + GetLocalString(oObject, "LLM_EXTRA_STORE") != ""
        && !GetIsPC(oObject)
        && !LLM_IsCharacter(oObject);
}

int LLM_IsCreature(object oObject)
{
    return GetObjectType(oObject) == OBJECT_TYPE_CREATURE;
}

int LLM_Strategy(object oNPC)
{
    if (!LLM_IsCreature(oNPC)) return LLM_SHRINE;
    int nStrategy = GetLocalInt(oNPC, "LLM_STRATEGY");
    if (nStrategy < LLM_AGENT || nStrategy > LLM_SHRINE) return LLM_AGENT;
    return nStrategy;
}

// Whether the scripts may speak and act for it.
int LLM_IsAvailable(object oNPC)
{
    if (!GetIsObjectValid(oNPC)) return FALSE;
    return !LLM_IsCreature(oNPC) || (!GetIsDead(oNPC) && !GetIsDMPossessed(oNPC));
}

// The engine's distance is 0.0 for an invalid object and means nothing across areas.
int LLM_IsWithin(object oOne, object oOther, float fMetres)
{
    return GetIsObjectValid(oOne) && GetIsObjectValid(oOther) && GetArea(oOne) == GetArea(oOther)
        && GetDistanceBetween(oOne, oOther) <= fMetres;
}

// A character must not give away a DM, or a sneak whom it has not spotted.
int LLM_IsHiddenFrom(object oObject, object oNPC)
{
    if (!LLM_IsCreature(oObject)) return FALSE;
    return GetIsDM(oObject) || (GetActionMode(oObject, ACTION_MODE_STEALTH) && !GetObjectSeen(oObject, oNPC));
}

// The nearest player who keeps oNPC awake, or OBJECT_INVALID.
object LLM_Audience(object oNPC)
{
    int nNth = 1;
    object oPlayer = GetNearestCreature(CREATURE_TYPE_PLAYER_CHAR, PLAYER_CHAR_IS_PC, oNPC, nNth);
    while (LLM_IsWithin(oNPC, oPlayer, LLM_AWAKE_METRES))
    {
        if (!LLM_IsHiddenFrom(oPlayer, oNPC)) return oPlayer;
        oPlayer = GetNearestCreature(CREATURE_TYPE_PLAYER_CHAR, PLAYER_CHAR_IS_PC, oNPC, ++nNth);
    }
    return OBJECT_INVALID;
}

// Tags are not unique, so a match in the same area comes first.
object LLM_ByTag(string sTag, object oNear)
{
    if (sTag == "") return OBJECT_INVALID;
    object oFound = GetNearestObjectByTag(sTag, oNear);
    if (GetIsObjectValid(oFound)) return oFound;
    return GetObjectByTag(sTag);
}

// A shopkeeper often shares its tag with its store, so the type is checked.
object LLM_StoreByTag(string sTag, object oNear)
{
    if (sTag == "") return OBJECT_INVALID;
    int nNth = 1;
    object oStore = GetNearestObjectByTag(sTag, oNear, nNth);
    while (GetIsObjectValid(oStore))
    {
        if (GetObjectType(oStore) == OBJECT_TYPE_STORE) return oStore;
        oStore = GetNearestObjectByTag(sTag, oNear, ++nNth);
    }
    nNth = 0;
    oStore = GetObjectByTag(sTag, nNth);
    while (GetIsObjectValid(oStore) && GetObjectType(oStore) != OBJECT_TYPE_STORE)
    {
        oStore = GetObjectByTag(sTag, ++nNth);
    }
    return oStore;
}
