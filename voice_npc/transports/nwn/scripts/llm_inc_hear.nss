// Who hears a player, and in what order they answer.

#include "llm_inc_emote"
#include "llm_inc_extra"

// Instructions enough for the largest request.
const int LLM_REQUEST_INSTRUCTIONS = 70000;

int LLM_ListensToPlayers(object oNPC)
{
    return LLM_IsCharacter(oNPC) && LLM_IsAvailable(oNPC) && LLM_Strategy(oNPC) != LLM_MAESTRO;
}

// Lower answers sooner. It is negative if the line has a word of the listener's name: the earlier the word the lower,
// and then the more of the name, which tells Captain Orla from Captain Bren. Otherwise it is centimetres away.
int LLM_Rank(object oListener, object oPlayer, string sLine)
{
    sLine = GetStringLowerCase(sLine);
    json jWords = LLM_Split(GetStringLowerCase(LLM_Name(oListener)), " ");
    int nFirst = GetStringLength(sLine);
    int nMatches = 0;
    int i;
    for (i = 0; i < JsonGetLength(jWords); i++)
    {
        string sWord = LLM_TextAt(jWords, i);
        if (GetStringRight(sWord, 1) == ",") sWord = GetStringLeft(sWord, GetStringLength(sWord) - 1);
        if (sWord == "" || LLM_IsOneOf(sWord, "a an and of the")) continue;
        int nAt = LLM_FindWord(sLine, sWord);
        if (nAt < 0) continue;
        nMatches++;
        if (nAt < nFirst) nFirst = nAt;
    }
    if (nMatches > 0) return -1000000 + 10 * nFirst - nMatches;
    return FloatToInt(100.0 * GetDistanceBetween(oListener, oPlayer));
}

// The characters in earshot, as {"npc", "rank"} in speaking order. Extras answer words on the spot.
json LLM_Listeners(object oPlayer, string sWords, float fMetres)
{
    json jListeners = JsonArray();
    int nTypes = OBJECT_TYPE_CREATURE | OBJECT_TYPE_PLACEABLE;
    location lPlayer = GetLocation(oPlayer);
    object oOther = GetFirstObjectInShape(SHAPE_SPHERE, fMetres, lPlayer, FALSE, nTypes);
    while (GetIsObjectValid(oOther) && GetScriptInstructionsRemaining() > LLM_SPARE_INSTRUCTIONS)
    {
        if (!GetIsPC(oOther) && oOther != oPlayer)
        {
            if (LLM_ListensToPlayers(oOther))
            {
                int nRank = LLM_Rank(oOther, oPlayer, sWords);
                int nAt = JsonGetLength(jListeners);
                while (nAt > 0 && LLM_NumberOf(JsonArrayGet(jListeners, nAt - 1), "rank") > nRank) nAt--;
                json jListener = JsonObjectSet(JsonObject(), "npc", LLM_Reference(oOther));
                jListener = JsonObjectSet(jListener, "rank", JsonInt(nRank));
                jListeners = JsonArrayInsert(jListeners, jListener, nAt < JsonGetLength(jListeners) ? nAt : -1);
            }
            else if (sWords != "" && LLM_IsExtra(oOther))
            {
                AssignCommand(oOther, LLM_ServePlayer(oPlayer, LLM_Rank(oOther, oPlayer, sWords) < 0));
            }
        }
        oOther = GetNextObjectInShape(SHAPE_SPHERE, fMetres, lPlayer, FALSE, nTypes);
    }
    return jListeners;
}

void LLM_Hear(object oNPC, string sKind, object oPlayer, string sMessage, json jTicket)
{
    if (!LLM_Ask(oNPC, sKind, oPlayer, sMessage, jTicket)) AssignCommand(oNPC, LLM_Express("BUSY"));
    else if (LLM_Strategy(oNPC) == LLM_SHRINE) LLM_Glow(oNPC, VFX_IMP_MAGICAL_VISION);
}

void LLM_HearInTurn(json jListeners, int nTurn, string sLineId, string sKind, object oPlayer, string sMessage)
{
    for (; nTurn < JsonGetLength(jListeners); nTurn++)
    {
        json jTicket = JsonObjectSet(LLM_WithText(JsonObject(), "line", sLineId), "turn", JsonInt(nTurn));
        LLM_Hear(LLM_ObjectOf(JsonArrayGet(jListeners, nTurn), "npc"), sKind, oPlayer, sMessage, jTicket);
        if (GetScriptInstructionsRemaining() < LLM_REQUEST_INSTRUCTIONS)
        {
            DelayCommand(0.0, LLM_HearInTurn(jListeners, nTurn + 1, sLineId, sKind, oPlayer, sMessage));
            return;
        }
    }
}

// Brings words (kind "chat") or a gesture (kind "emote") to everyone within fMetres of the player.
void LLM_Broadcast(object oPlayer, string sKind, string sMessage, float fMetres)
{
    json jListeners = LLM_Listeners(oPlayer, sKind == "chat" ? sMessage : "", fMetres);
    if (JsonGetLength(jListeners) == 0) return;
    string sLineId = LLM_NextId();
    DelayCommand(0.0, LLM_HearInTurn(jListeners, 0, sLineId, sKind, oPlayer, sMessage));
}
