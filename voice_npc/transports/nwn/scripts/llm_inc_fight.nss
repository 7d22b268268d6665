// Attacking, retreating, commanding and making peace. The caller is the one who does it.

#include "llm_inc_tally"

const float LLM_RETREAT_METRES = 20.0;
const float LLM_TRUCE_SECONDS = 180.0;

object LLM_FirstInBattle()
{
    return GetFirstObjectInShape(SHAPE_SPHERE, LLM_BATTLE_METRES, GetLocation(OBJECT_SELF));
}

object LLM_NextInBattle()
{
    if (GetScriptInstructionsRemaining() < LLM_SPARE_INSTRUCTIONS) return OBJECT_INVALID;
    return GetNextObjectInShape(SHAPE_SPHERE, LLM_BATTLE_METRES, GetLocation(OBJECT_SELF));
}

// A reply may start a fight with a player, but never with other townsfolk.
int LLM_IsFairGame(object oFoe)
{
    return LLM_IsWithin(OBJECT_SELF, oFoe, LLM_BATTLE_METRES) && !GetIsDead(oFoe) && !GetIsDM(oFoe)
        && (GetIsPC(oFoe) || GetIsEnemy(oFoe));
}

// Names can collide, so the one who prompted the reply comes first.
object LLM_FindFoe(string sName, object oConcerned)
{
    if ((sName == "" || LLM_SameText(LLM_Name(oConcerned), sName)) && LLM_IsFairGame(oConcerned)) return oConcerned;
    if (sName == "") return OBJECT_INVALID;
    object oFoe = LLM_FirstInBattle();
    while (GetIsObjectValid(oFoe))
    {
        if (LLM_SameText(LLM_Name(oFoe), sName) && LLM_IsFairGame(oFoe)) return oFoe;
        oFoe = LLM_NextInBattle();
    }
    return OBJECT_INVALID;
}

// The nearest living enemy, else whoever prompted the reply.
object LLM_Threat(object oConcerned)
{
    object oEnemy = GetNearestCreature(
        CREATURE_TYPE_REPUTATION, REPUTATION_TYPE_ENEMY, OBJECT_SELF, 1, CREATURE_TYPE_IS_ALIVE, TRUE);
    return LLM_IsWithin(OBJECT_SELF, oEnemy, LLM_BATTLE_METRES) ? oEnemy : oConcerned;
}

void LLM_Attack(object oFoe)
{
    // Ends any truce.
    ClearPersonalReputation(oFoe);
    SetIsTemporaryEnemy(oFoe);
    ActionAttack(oFoe);
}

void LLM_Retreat(object oThreat)
{
    if (LLM_IsWithin(OBJECT_SELF, oThreat, LLM_BATTLE_METRES))
    {
        ActionMoveAwayFromObject(oThreat, TRUE, LLM_RETREAT_METRES);
    }
}

// Forgives every player on the field, and their companions.
void LLM_MakePeace()
{
    object oSelf = OBJECT_SELF;
    object oOther = LLM_FirstInBattle();
    while (GetIsObjectValid(oOther))
    {
        if (GetIsPC(oOther) || GetIsPC(GetMaster(oOther)))
        {
            ClearPersonalReputation(oOther, oSelf);
            ClearPersonalReputation(oSelf, oOther);
            // A hostile faction stays hostile, and changing that would reach the whole module.
            if (GetIsEnemy(oOther, oSelf)) SetIsTemporaryFriend(oOther, oSelf, TRUE, LLM_TRUCE_SECONDS);
            // Their next swing, already queued, would end the peace.
            if (GetAttackTarget(oOther) == oSelf) AssignCommand(oOther, ClearAllActions(TRUE));
        }
        oOther = LLM_NextInBattle();
    }
}

// sOrder is ATTACK, RETREAT, DEFEND_ME or PEACE.
void LLM_Obey(object oCommander, string sOrder, object oFoe)
{
    ClearAllActions(sOrder == "RETREAT" || sOrder == "PEACE");
    if (sOrder == "ATTACK") LLM_Attack(oFoe);
    else if (sOrder == "RETREAT") LLM_Retreat(oFoe);
    else if (sOrder == "PEACE") LLM_MakePeace();
    else
    {
        ActionMoveToObject(oCommander, TRUE, 2.0);
        if (GetIsObjectValid(oFoe) && GetIsEnemy(oFoe, oCommander)) LLM_Attack(oFoe);
    }
}

// Minions are the creatures of the commander's faction on the field that have no mind or lines of their own.
void LLM_Command(string sOrder, object oFoe)
{
    object oCommander = OBJECT_SELF;
    object oMinion = LLM_FirstInBattle();
    while (GetIsObjectValid(oMinion))
    {
        if (!GetIsPC(oMinion) && GetFactionEqual(oMinion, oCommander) && LLM_IsAvailable(oMinion)
            && !LLM_IsCharacter(oMinion) && !LLM_IsExtra(oMinion))
        {
            AssignCommand(oMinion, LLM_Obey(oCommander, sOrder, oFoe));
        }
        oMinion = LLM_NextInBattle();
    }
}
