// Walking, travelling and using things. The caller is the character.

#include "llm_inc_cast"

// A journey is checked this often. It ends in a jump after two checks in a row without progress, or at the last.
const float LLM_JOURNEY_CHECK_SECONDS = 10.0;
const int LLM_MOST_CHECKS = 18;
const float LLM_ARRIVED_METRES = 2.0;
const float LLM_PROGRESS_METRES = 1.0;
const float LLM_PATROL_METRES = 5.0;

void LLM_EndJourney()
{
    SetLocalInt(OBJECT_SELF, "llm_journey", GetLocalInt(OBJECT_SELF, "llm_journey") + 1);
    if (GetLocalInt(OBJECT_SELF, "llm_travelling")) SetAILevel(OBJECT_SELF, AI_LEVEL_DEFAULT);
    DeleteLocalInt(OBJECT_SELF, "llm_travelling");
}

// Drops whatever the character was doing, a pending jump included.
void LLM_Stop()
{
    LLM_EndJourney();
    ClearAllActions();
}

int LLM_IsAt(location lPlace, float fMetres)
{
    return GetArea(OBJECT_SELF) == GetAreaFromLocation(lPlace)
        && GetDistanceBetweenLocations(GetLocation(OBJECT_SELF), lPlace) <= fMetres;
}

void LLM_CheckJourney(int nJourney, location lGoal, location lBefore, int nChecks, int bWasStuck)
{
    if (nJourney != GetLocalInt(OBJECT_SELF, "llm_journey")) return;
    if (!LLM_IsAvailable(OBJECT_SELF) || GetIsInCombat() || IsInConversation(OBJECT_SELF)
        || LLM_IsAt(lGoal, LLM_ARRIVED_METRES))
    {
        LLM_EndJourney();
        return;
    }
    int bStuck = LLM_IsAt(lBefore, LLM_PROGRESS_METRES);
    if ((bStuck && bWasStuck) || nChecks >= LLM_MOST_CHECKS)
    {
        ClearAllActions();
        ActionJumpToLocation(lGoal);
        ActionDoCommand(LLM_EndJourney());
        return;
    }
    if (bStuck)
    {
        // A door or another script may only have interrupted the walk.
        ClearAllActions();
        ActionMoveToLocation(lGoal);
    }
    location lHere = GetLocation(OBJECT_SELF);
    DelayCommand(LLM_JOURNEY_CHECK_SECONDS, LLM_CheckJourney(nJourney, lGoal, lHere, nChecks + 1, bStuck));
}

void LLM_Travel(location lGoal)
{
    // Creatures in an area without players hardly move at the default level.
    SetAILevel(OBJECT_SELF, AI_LEVEL_NORMAL);
    SetLocalInt(OBJECT_SELF, "llm_travelling", TRUE);
    ActionMoveToLocation(lGoal);
    int nJourney = GetLocalInt(OBJECT_SELF, "llm_journey");
    location lHere = GetLocation(OBJECT_SELF);
    DelayCommand(LLM_JOURNEY_CHECK_SECONDS, LLM_CheckJourney(nJourney, lGoal, lHere, 1, FALSE));
}

void LLM_WalkPast(location lCentre, float fEast, float fNorth)
{
    vector vSpot = GetPositionFromLocation(lCentre) + Vector(fEast, fNorth, 0.0);
    ActionMoveToLocation(Location(GetAreaFromLocation(lCentre), vSpot, 0.0));
}

// One round of the LLM_PATROL waypoints, or else of a small square, ending where it began.
void LLM_Patrol()
{
    location lStart = GetLocation(OBJECT_SELF);
    json jTags = LLM_Split(GetLocalString(OBJECT_SELF, "LLM_PATROL"));
    int i;
    for (i = 0; i < JsonGetLength(jTags); i++)
    {
        object oStop = LLM_ByTag(LLM_TextAt(jTags, i), OBJECT_SELF);
        if (GetIsObjectValid(oStop)) ActionMoveToLocation(GetLocation(oStop));
    }
    if (JsonGetLength(jTags) == 0)
    {
        LLM_WalkPast(lStart, LLM_PATROL_METRES, 0.0);
        LLM_WalkPast(lStart, 0.0, LLM_PATROL_METRES);
        LLM_WalkPast(lStart, -LLM_PATROL_METRES, 0.0);
        LLM_WalkPast(lStart, 0.0, -LLM_PATROL_METRES);
    }
    ActionMoveToLocation(lStart);
}

// The builder's LLM_USE, else a guess from the name. Its last telling word wins: an "Ale Bench" is a bench.
string LLM_UseOf(object oThing)
{
    string sUse = GetStringLowerCase(GetLocalString(oThing, "LLM_USE"));
    if (sUse != "") return sUse;
    json jWords = LLM_Split(GetStringLowerCase(LLM_Name(oThing)), " ");
    int i;
    for (i = JsonGetLength(jWords) - 1; i >= 0; i--)
    {
        string sWord = LLM_TextAt(jWords, i);
        if (LLM_IsOneOf(sWord, "bench chair couch pew seat stool throne")) return "sit";
        if (LLM_IsOneOf(sWord, "ale beer bottle cup flagon fountain goblet keg mead mug tankard water well wine"))
            return "drink";
        if (LLM_IsOneOf(sWord, "apple apples bowl bread cheese food fruit meal meat pie plate roast soup stew"))
            return "eat";
        if (LLM_IsOneOf(sWord, "book books bookcase bookshelf lectern ledger scroll tome")) return "read";
        if (LLM_IsOneOf(sWord, "altar idol shrine")) return "pray";
    }
    return "";
}

// Only mimes: the thing's own OnUsed script, which may be a lever or a portal, does not run.
void LLM_Use(object oThing)
{
    string sUse = LLM_UseOf(oThing);
    ActionMoveToObject(oThing);
    if (sUse == "sit")
    {
        int bFree = GetObjectType(oThing) == OBJECT_TYPE_PLACEABLE && !GetIsObjectValid(GetSittingCreature(oThing));
        if (bFree || GetSittingCreature(oThing) == OBJECT_SELF) ActionSit(oThing);
        else ActionPlayAnimation(ANIMATION_LOOPING_SIT_CROSS, 1.0, 30.0);
    }
    else if (sUse == "drink") ActionPlayAnimation(ANIMATION_FIREFORGET_DRINK);
    else if (sUse == "read") ActionPlayAnimation(ANIMATION_FIREFORGET_READ);
    else if (sUse == "pray") ActionPlayAnimation(ANIMATION_LOOPING_MEDITATE, 1.0, 6.0);
    else
    {
        ActionPlayAnimation(ANIMATION_LOOPING_GET_MID, 1.0, 2.0);
        // The game has no animation for eating. A salute at least brings the hand to the face.
        if (sUse == "eat") ActionPlayAnimation(ANIMATION_FIREFORGET_SALUTE);
    }
}
