// The engine's numbers, in words that a model understands.

string LLM_Race(object oCreature)
{
    int nRace = GetRacialType(oCreature);
    switch (nRace)
    {
        case RACIAL_TYPE_DWARF: return "Dwarf";
        case RACIAL_TYPE_ELF: return "Elf";
        case RACIAL_TYPE_GNOME: return "Gnome";
        case RACIAL_TYPE_HALFLING: return "Halfling";
        case RACIAL_TYPE_HALFELF: return "Half-Elf";
        case RACIAL_TYPE_HALFORC: return "Half-Orc";
        case RACIAL_TYPE_HUMAN: return "Human";
        case RACIAL_TYPE_ABERRATION: return "Aberration";
        case RACIAL_TYPE_ANIMAL: return "Animal";
        case RACIAL_TYPE_BEAST: return "Beast";
        case RACIAL_TYPE_CONSTRUCT: return "Construct";
        case RACIAL_TYPE_DRAGON: return "Dragon";
        case RACIAL_TYPE_HUMANOID_GOBLINOID: return "Goblinoid";
        case RACIAL_TYPE_HUMANOID_MONSTROUS: return "Monstrous Humanoid";
        case RACIAL_TYPE_HUMANOID_ORC: return "Orc";
        case RACIAL_TYPE_HUMANOID_REPTILIAN: return "Reptilian";
        case RACIAL_TYPE_ELEMENTAL: return "Elemental";
        case RACIAL_TYPE_FEY: return "Fey";
        case RACIAL_TYPE_GIANT: return "Giant";
        case RACIAL_TYPE_MAGICAL_BEAST: return "Magical Beast";
        case RACIAL_TYPE_OUTSIDER: return "Outsider";
        case RACIAL_TYPE_SHAPECHANGER: return "Shapechanger";
        case RACIAL_TYPE_UNDEAD: return "Undead";
        case RACIAL_TYPE_VERMIN: return "Vermin";
        case RACIAL_TYPE_OOZE: return "Ooze";
        case RACIAL_TYPE_INVALID: return "";
    }
    return Get2DAString("racialtypes", "Label", nRace);
}

string LLM_ClassName(int nClass)
{
    switch (nClass)
    {
        case CLASS_TYPE_BARBARIAN: return "Barbarian";
        case CLASS_TYPE_BARD: return "Bard";
        case CLASS_TYPE_CLERIC: return "Cleric";
        case CLASS_TYPE_DRUID: return "Druid";
        case CLASS_TYPE_FIGHTER: return "Fighter";
        case CLASS_TYPE_MONK: return "Monk";
        case CLASS_TYPE_PALADIN: return "Paladin";
        case CLASS_TYPE_RANGER: return "Ranger";
        case CLASS_TYPE_ROGUE: return "Rogue";
        case CLASS_TYPE_SORCERER: return "Sorcerer";
        case CLASS_TYPE_WIZARD: return "Wizard";
        case CLASS_TYPE_COMMONER: return "Commoner";
        case CLASS_TYPE_INVALID: return "";
    }
    return Get2DAString("classes", "Label", nClass);
}

// Such as "Fighter/Wizard".
string LLM_Classes(object oCreature)
{
    string sClasses = LLM_ClassName(GetClassByPosition(1, oCreature));
    int nPosition;
    for (nPosition = 2; nPosition <= 3; nPosition++)
    {
        string sClass = LLM_ClassName(GetClassByPosition(nPosition, oCreature));
        if (sClass != "") sClasses += "/" + sClass;
    }
    return sClasses;
}

string LLM_Gender(object oCreature)
{
    switch (GetGender(oCreature))
    {
        case GENDER_MALE: return "Male";
        case GENDER_FEMALE: return "Female";
    }
    return "";
}

string LLM_Alignment(object oCreature)
{
    string sOrder = "Neutral";
    if (GetAlignmentLawChaos(oCreature) == ALIGNMENT_LAWFUL) sOrder = "Lawful";
    if (GetAlignmentLawChaos(oCreature) == ALIGNMENT_CHAOTIC) sOrder = "Chaotic";
    string sMorals = "Neutral";
    if (GetAlignmentGoodEvil(oCreature) == ALIGNMENT_GOOD) sMorals = "Good";
    if (GetAlignmentGoodEvil(oCreature) == ALIGNMENT_EVIL) sMorals = "Evil";
    if (sOrder == sMorals) return "True Neutral";
    return sOrder + " " + sMorals;
}

// Such as "12/40".
string LLM_Health(object oObject)
{
    int nLeft = GetCurrentHitPoints(oObject);
    if (nLeft < 0) nLeft = 0;
    return IntToString(nLeft) + "/" + IntToString(GetMaxHitPoints(oObject));
}

// What anyone can see of a creature's condition.
string LLM_Condition(object oCreature)
{
    int nLeft = GetCurrentHitPoints(oCreature);
    int nMost = GetMaxHitPoints(oCreature);
    string sCondition = "Unhurt.";
    if (nLeft * 4 <= nMost) sCondition = "Near death.";
    else if (nLeft * 2 <= nMost) sCondition = "Badly wounded.";
    else if (nLeft < nMost) sCondition = "Lightly wounded.";
    if (GetIsInCombat(oCreature)) sCondition += " Fighting.";
    if (GetIsResting(oCreature)) sCondition += " Resting.";
    if (GetActionMode(oCreature, ACTION_MODE_STEALTH)) sCondition += " Sneaking.";
    return sCondition;
}

string LLM_TimeOfDay()
{
    if (GetIsDawn()) return "dawn";
    if (GetIsDusk()) return "dusk";
    if (GetIsNight()) return "night";
    if (GetTimeHour() < 12) return "morning";
    return "afternoon";
}
