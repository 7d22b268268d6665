// What a character knows of its surroundings, and the way back from a name in a reply to the object.

#include "llm_inc_cast"

const int LLM_MOST_NEARBY = 12;
const int LLM_MOST_EXAMINED = 60;

object LLM_NthThing(object oNPC, int nNth)
{
    int nTypes = OBJECT_TYPE_CREATURE | OBJECT_TYPE_PLACEABLE | OBJECT_TYPE_DOOR | OBJECT_TYPE_ITEM;
    return GetNearestObject(nTypes, oNPC, nNth);
}

int LLM_Notices(object oNPC, object oThing)
{
    if (GetIsPC(oThing) && LLM_Strategy(oNPC) == LLM_MAESTRO) return FALSE;
    return !LLM_IsHiddenFrom(oThing, oNPC);
}

// Distinct names, nearest first.
json LLM_Nearby(object oNPC)
{
    json jNames = JsonArray();
    string sSeen = "|";
    int nNth;
    for (nNth = 1; nNth <= LLM_MOST_EXAMINED && JsonGetLength(jNames) < LLM_MOST_NEARBY; nNth++)
    {
        object oThing = LLM_NthThing(oNPC, nNth);
        if (!LLM_IsWithin(oNPC, oThing, LLM_NEARBY_METRES)) break;
        string sName = LLM_Name(oThing);
        if (sName == "" || FindSubString(sSeen, "|" + sName + "|") >= 0 || !LLM_Notices(oNPC, oThing)) continue;
        sSeen += sName + "|";
        jNames = JsonArrayInsert(jNames, JsonString(sName));
    }
    return jNames;
}

// The nearest thing of that name. It looks farther than LLM_Nearby, since things move while the model thinks.
object LLM_FindNearby(object oNPC, string sName)
{
    int nNth;
    for (nNth = 1; nNth <= 2 * LLM_MOST_EXAMINED; nNth++)
    {
        object oThing = LLM_NthThing(oNPC, nNth);
        if (!LLM_IsWithin(oNPC, oThing, LLM_AWAKE_METRES)) break;
        if (LLM_SameText(LLM_Name(oThing), sName) && LLM_Notices(oNPC, oThing)) return oThing;
    }
    return OBJECT_INVALID;
}

// The waypoints of LLM_PLACES, each by its name, or by its tag if the name would not tell it apart.
json LLM_Places(object oNPC)
{
    json jTags = LLM_Split(GetLocalString(oNPC, "LLM_PLACES"));
    json jPlaces = JsonArray();
    string sTaken = "||waypoint|";
    int i;
    for (i = 0; i < JsonGetLength(jTags); i++)
    {
        object oPlace = LLM_ByTag(LLM_TextAt(jTags, i), oNPC);
        if (!GetIsObjectValid(oPlace)) continue;
        string sName = LLM_Name(oPlace);
        if (FindSubString(sTaken, "|" + GetStringLowerCase(sName) + "|") >= 0) sName = GetTag(oPlace);
        sTaken += GetStringLowerCase(sName) + "|";
        jPlaces = JsonArrayInsert(jPlaces, JsonString(sName));
    }
    return jPlaces;
}

object LLM_FindPlace(object oNPC, string sName)
{
    json jTags = LLM_Split(GetLocalString(oNPC, "LLM_PLACES"));
    int i;
    for (i = 0; i < JsonGetLength(jTags); i++)
    {
        object oPlace = LLM_ByTag(LLM_TextAt(jTags, i), oNPC);
        if (LLM_SameText(GetTag(oPlace), sName) || LLM_SameText(LLM_Name(oPlace), sName)) return oPlace;
    }
    return OBJECT_INVALID;
}

string LLM_LocationContext(object oNPC)
{
    string sContext = GetLocalString(GetArea(oNPC), "LLM_LOCATION_CONTEXT");
    object oLore = GetNearestObjectByTag("WP_LLM_LORE", oNPC);
    if (LLM_IsWithin(oNPC, oLore, LLM_LORE_METRES)) sContext += " " + GetLocalString(oLore, "LLM_LOCATION_CONTEXT");
    return LLM_Trim(sContext);
}
