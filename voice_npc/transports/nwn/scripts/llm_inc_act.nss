// Carries out a reply. The caller is the character.
//
// A reply is a model's text, and players steer the model. It is only ever spoken, or compared with the names and
// lists that the builder set.

#include "llm_inc_emote"
#include "llm_inc_extra"
#include "llm_inc_fight"
#include "llm_inc_move"

const float LLM_GESTURE_DELAY_SECONDS = 0.2;

const string LLM_PASTIMES = "WANDER PATROL INTERACT USE_OBJECT REST";
const string LLM_JOURNEYS = "GO_TO RETURN_TO_POST";

int LLM_IsAllowed(string sAction)
{
    string sAllowed = "GIVE_QUEST";
    switch (LLM_Strategy(OBJECT_SELF))
    {
        case LLM_AGENT:
            sAllowed = LLM_PASTIMES + " " + LLM_JOURNEYS + " STEALTH SEARCH ATTACK PEACE OPEN_STORE GIVE_QUEST";
            break;
        case LLM_COMMANDER:
            sAllowed = "ATTACK COMMAND RETREAT PEACE REST";
            break;
        case LLM_MAESTRO:
            sAllowed = LLM_PASTIMES + " " + LLM_JOURNEYS;
            break;
    }
    return LLM_IsOneOf(sAction, "NONE " + sAllowed);
}

int LLM_IsGeneralOrder(string sTarget)
{
    return LLM_IsOneOf(GetStringUpperCase(sTarget), "RETREAT DEFEND_ME");
}

// What the action applies to: the character itself if it needs no object, OBJECT_INVALID if the target is wrong.
object LLM_Resolve(string sAction, string sTarget, object oOther)
{
    object oSelf = OBJECT_SELF;
    if (!LLM_IsAllowed(sAction)) return OBJECT_INVALID;
    if (sAction == "OPEN_STORE") return LLM_StoreByTag(LLM_Listed("LLM_STORES", sTarget), oSelf);
    if (sAction == "GIVE_QUEST") return LLM_Listed("LLM_QUESTS", sTarget) != "" ? oSelf : OBJECT_INVALID;
    if (sAction == "COMMAND" && LLM_IsGeneralOrder(sTarget)) return oSelf;
    if (sAction == "COMMAND" || sAction == "ATTACK") return LLM_FindFoe(sTarget, oOther);
    if (!LLM_IsOneOf(sAction, "GO_TO INTERACT USE_OBJECT")) return oSelf;

    if (sTarget == "")
    {
        int bNear = LLM_IsWithin(oSelf, oOther, LLM_AWAKE_METRES) && LLM_Notices(oSelf, oOther);
        return bNear && sAction != "USE_OBJECT" ? oOther : OBJECT_INVALID;
    }
    object oPlace = sAction == "GO_TO" ? LLM_FindPlace(oSelf, sTarget) : OBJECT_INVALID;
    return GetIsObjectValid(oPlace) ? oPlace : LLM_FindNearby(oSelf, sTarget);
}

void LLM_Greet(object oTarget, int bMayBanter)
{
    SetFacingPoint(GetPosition(oTarget));
    if (!LLM_IsCreature(oTarget)) PlayAnimation(ANIMATION_LOOPING_GET_MID, 1.0, 2.0);
    else PlayAnimation(ANIMATION_LOOPING_TALK_NORMAL, 1.0, 3.0);
    if (bMayBanter) LLM_Banter(oTarget, 0);
}

// Stores and quests are for a player who is still there, so "!tell" is no way to shop from a dungeon.
void LLM_Offer(string sAction, string sTarget, object oStore, object oPlayer)
{
    if (!GetIsPC(oPlayer) || !LLM_IsWithin(OBJECT_SELF, oPlayer, LLM_AWAKE_METRES)) return;
    if (sAction == "OPEN_STORE")
    {
        if (!GetIsEnemy(oPlayer)) OpenStore(oStore, oPlayer);
        return;
    }
    string sQuest = LLM_Listed("LLM_QUESTS", sTarget);
    int nEntry = GetLocalInt(OBJECT_SELF, "LLM_QUEST_ENTRY_" + sQuest);
    AddJournalQuestEntry(sQuest, nEntry > 0 ? nEntry : 1, oPlayer, FALSE);
}

void LLM_Do(string sAction, string sTarget, object oTarget, json jTicket)
{
    object oOther = LLM_ObjectOf(jTicket, "other");
    if (sAction == "WANDER") ActionRandomWalk();
    else if (sAction == "PATROL") LLM_Patrol();
    else if (sAction == "USE_OBJECT") LLM_Use(oTarget);
    else if (sAction == "RETURN_TO_POST") LLM_Travel(GetLocalLocation(OBJECT_SELF, "llm_post"));
    else if (sAction == "REST") ActionRest();
    else if (sAction == "ATTACK") LLM_Attack(oTarget);
    else if (sAction == "RETREAT") LLM_Retreat(LLM_Threat(oOther));
    else if (sAction == "STEALTH") SetActionMode(OBJECT_SELF, ACTION_MODE_STEALTH, TRUE);
    else if (sAction == "SEARCH") SetActionMode(OBJECT_SELF, ACTION_MODE_DETECT, TRUE);
    else if (sAction == "OPEN_STORE" || sAction == "GIVE_QUEST") LLM_Offer(sAction, sTarget, oTarget, oOther);
    else if (sAction == "GO_TO")
    {
        // Only the builder's places are worth a jump: something merely nearby may be behind a locked door.
        if (oTarget == LLM_FindPlace(OBJECT_SELF, GetTag(oTarget))) LLM_Travel(GetLocation(oTarget));
        else ActionMoveToObject(oTarget);
    }
    else if (sAction == "INTERACT")
    {
        ActionMoveToObject(oTarget, FALSE, 1.5);
        ActionDoCommand(LLM_Greet(oTarget, LLM_NumberOf(jTicket, "round") == 0));
    }
    else if (sAction == "COMMAND")
    {
        if (LLM_IsGeneralOrder(sTarget)) LLM_Command(GetStringUpperCase(sTarget), LLM_Threat(oOther));
        else LLM_Command("ATTACK", oTarget);
    }
    else if (sAction == "PEACE")
    {
        LLM_EndFight(OBJECT_SELF);
        LLM_MakePeace();
        if (LLM_Strategy(OBJECT_SELF) == LLM_COMMANDER) DelayCommand(0.0, LLM_Command("PEACE", OBJECT_INVALID));
    }
}

void LLM_Act(json jReply, json jTicket)
{
    if (!LLM_IsAvailable(OBJECT_SELF)) return;
    string sAction = LLM_TextOf(jReply, "action");
    string sTarget = LLM_Trim(LLM_TextOf(jReply, "action_target"));
    object oTarget = LLM_Resolve(sAction, sTarget, LLM_ObjectOf(jTicket, "other"));
    if (!GetIsObjectValid(oTarget)) sAction = LLM_IsAllowed("WANDER") ? "WANDER" : "NONE";

    // Nobody strolls out of a fight, or away from a toolset conversation.
    int bPastime = LLM_IsOneOf(sAction, LLM_PASTIMES);
    int bErrand = bPastime || LLM_IsOneOf(sAction, LLM_JOURNEYS);
    if ((bPastime && GetIsInCombat()) || (bErrand && IsInConversation(OBJECT_SELF))) sAction = "NONE";
    else if (bErrand || sAction == "ATTACK") LLM_Stop();
    else if (sAction == "RETREAT" || sAction == "PEACE")
    {
        LLM_EndJourney();
        ClearAllActions(TRUE);
    }

    // After the clearing, which would cancel the gesture, and before the action, which would hold it up.
    LLM_Express(LLM_TextOf(jReply, "emotion"));
    LLM_Do(sAction, sTarget, oTarget, jTicket);
}

void LLM_Speak(string sSpeech, json jTicket)
{
    object oSelf = OBJECT_SELF;
    object oOther = LLM_ObjectOf(jTicket, "other");
    if (LLM_NumberOf(jTicket, "tell") && !LLM_IsWithin(oSelf, oOther, LLM_AWAKE_METRES))
    {
        if (GetIsObjectValid(oOther)) SendMessageToPC(oOther, LLM_Name(oSelf) + " tells you: " + sSpeech);
        return;
    }
    // Speaking gives away a character who is hiding.
    if (LLM_IsCreature(oSelf) && GetActionMode(oSelf, ACTION_MODE_STEALTH))
    {
        SetActionMode(oSelf, ACTION_MODE_STEALTH, FALSE);
    }
    SpeakString(sSpeech);
}

void LLM_Perform(json jReply, json jTicket)
{
    if (!LLM_IsAvailable(OBJECT_SELF)) return;
    DelayCommand(LLM_GESTURE_DELAY_SECONDS, LLM_Act(jReply, jTicket));
    string sSpeech = LLM_TextOf(jReply, "speech");
    if (sSpeech == "") return;
    LLM_Speak(sSpeech, jTicket);

    // Extras keep out of a player's conversation, and wait for a character who is on the way to one of them.
    int nRounds = LLM_NumberOf(jTicket, "round");
    if (nRounds > 0) LLM_Banter(LLM_ObjectOf(jTicket, "other"), nRounds);
    else if (LLM_TextOf(jTicket, "kind") == "sense" && LLM_TextOf(jReply, "action") != "INTERACT")
    {
        LLM_Banter(LLM_NearestExtra(), 0);
    }
}
