// The module's OnPlayerChat: talk, "!tell TAG text", and the gestures /bow, /taunt and /cheer.

#include "llm_inc_hear"

// The nearest listener with that tag in the player's area, else the first anywhere.
object LLM_Addressee(string sTag, object oPlayer)
{
    int nNth = 1;
    object oNPC = GetNearestObjectByTag(sTag, oPlayer, nNth);
    while (GetIsObjectValid(oNPC) && nNth <= LLM_MOST_EXAMINED)
    {
        if (LLM_ListensToPlayers(oNPC)) return oNPC;
        oNPC = GetNearestObjectByTag(sTag, oPlayer, ++nNth);
    }
    nNth = 0;
    oNPC = GetObjectByTag(sTag, nNth);
    while (GetIsObjectValid(oNPC) && nNth <= LLM_MOST_EXAMINED)
    {
        if (LLM_ListensToPlayers(oNPC)) return oNPC;
        oNPC = GetObjectByTag(sTag, ++nNth);
    }
    return OBJECT_INVALID;
}

void LLM_Tell(object oPlayer, string sArguments)
{
    int nSpace = FindSubString(sArguments, " ");
    if (nSpace < 0)
    {
        SendMessageToPC(oPlayer, "Usage: !tell TAG text");
        return;
    }
    string sTag = GetStringLeft(sArguments, nSpace);
    string sWords = LLM_Trim(LLM_From(sArguments, nSpace));
    object oNPC = LLM_Addressee(sTag, oPlayer);
    if (!GetIsObjectValid(oNPC))
    {
        SendMessageToPC(oPlayer, "Nobody answers to " + sTag + ".");
        return;
    }
    SendMessageToPC(oPlayer, "You tell " + LLM_Name(oNPC) + ": " + sWords);
    LLM_Hear(oNPC, "chat", oPlayer, sWords, JsonObjectSet(JsonObject(), "tell", JsonInt(TRUE)));
}

void LLM_Gesture(object oPlayer, string sEmotion, string sAsSeen)
{
    SetPCChatMessage("");
    AssignCommand(oPlayer, LLM_Express(sEmotion));
    DelayCommand(0.0, LLM_Broadcast(oPlayer, "emote", sAsSeen, LLM_TALK_METRES));
}

void main()
{
    // The module's own script goes first, so that a line which it hides or rewrites is heard that way.
    LLM_RunPrevious("llm_on_chat");

    object oPlayer = GetPCChatSpeaker();
    string sLine = LLM_Trim(GetPCChatMessage());
    if (sLine == "" || GetIsDead(oPlayer)) return;
    string sLower = GetStringLowerCase(sLine);
    int nVolume = GetPCChatVolume();

    if (GetStringLeft(sLower + " ", 6) == "!tell ")
    {
        SetPCChatMessage("");
        DelayCommand(0.0, LLM_Tell(oPlayer, LLM_Trim(LLM_From(sLine, 6))));
    }
    else if (sLower == "/bow") LLM_Gesture(oPlayer, "BOW", "bows to you");
    else if (sLower == "/taunt") LLM_Gesture(oPlayer, "TAUNT", "taunts you");
    else if (sLower == "/cheer") LLM_Gesture(oPlayer, "CHEER", "cheers for you");
    // Other systems' commands, and "//" for talk out of character.
    else if (LLM_IsOneOf(GetStringLeft(sLine, 1), "/ !")) return;
    else if (nVolume == TALKVOLUME_WHISPER)
    {
        DelayCommand(0.0, LLM_Broadcast(oPlayer, "chat", sLine, LLM_WHISPER_METRES));
    }
    else if (nVolume == TALKVOLUME_TALK || nVolume == TALKVOLUME_SHOUT)
    {
        DelayCommand(0.0, LLM_Broadcast(oPlayer, "chat", sLine, LLM_TALK_METRES));
    }
}
