// Words, names and the builder's lists.

string LLM_Trim(string sText)
{
    while (GetStringLeft(sText, 1) == " ") sText = GetStringRight(sText, GetStringLength(sText) - 1);
    while (GetStringRight(sText, 1) == " ") sText = GetStringLeft(sText, GetStringLength(sText) - 1);
    return sText;
}

// The text from position nStart to its end.
string LLM_From(string sText, int nStart)
{
    int nLeft = GetStringLength(sText) - nStart;
    if (nLeft <= 0) return "";
    return GetStringRight(sText, nLeft);
}

int LLM_SameText(string sOne, string sOther)
{
    return GetStringLowerCase(sOne) == GetStringLowerCase(sOther);
}

string LLM_TextAt(json jList, int nIndex)
{
    return JsonGetString(JsonArrayGet(jList, nIndex));
}

string LLM_TextOf(json jObject, string sKey)
{
    return JsonGetString(JsonObjectGet(jObject, sKey));
}

int LLM_NumberOf(json jObject, string sKey)
{
    return JsonGetInt(JsonObjectGet(jObject, sKey));
}

json LLM_WithText(json jObject, string sKey, string sValue)
{
    return JsonObjectSet(jObject, sKey, JsonString(sValue));
}

// The trimmed parts of a text, without the empty ones.
json LLM_Split(string sText, string sSeparator = ",")
{
    json jParts = JsonArray();
    while (sText != "")
    {
        int nEnd = FindSubString(sText, sSeparator);
        if (nEnd < 0) nEnd = GetStringLength(sText);
        string sPart = LLM_Trim(GetStringLeft(sText, nEnd));
        if (sPart != "") jParts = JsonArrayInsert(jParts, JsonString(sPart));
        sText = LLM_From(sText, nEnd + 1);
    }
    return jParts;
}

// The entry of the caller's list variable that sWanted names, as the builder spelt it, or "" if there is none.
// An empty sWanted picks the first entry.
string LLM_Listed(string sVariable, string sWanted)
{
    json jList = LLM_Split(GetLocalString(OBJECT_SELF, sVariable));
    int i;
    for (i = 0; i < JsonGetLength(jList); i++)
    {
        if (sWanted == "" || LLM_SameText(LLM_TextAt(jList, i), sWanted)) return LLM_TextAt(jList, i);
    }
    return "";
}

// Whether sWord is exactly one of the space-separated sWords.
int LLM_IsOneOf(string sWord, string sWords)
{
    if (sWord == "" || FindSubString(sWord, " ") >= 0) return FALSE;
    return FindSubString(" " + sWords + " ", " " + sWord + " ") >= 0;
}

int LLM_IsLetterAt(string sText, int nIndex)
{
    if (nIndex < 0 || nIndex >= GetStringLength(sText)) return FALSE;
    return FindSubString("abcdefghijklmnopqrstuvwxyz", GetSubString(sText, nIndex, 1)) >= 0;
}

// Where sWord first stands as a whole word ("ale" is not in "bale"), or -1. Both are in lower case.
int LLM_FindWord(string sText, string sWord)
{
    int nAt = FindSubString(sText, sWord);
    int nTries;
    // A line made of one syllable over and over must not use up the script's instructions.
    for (nTries = 0; nAt >= 0 && nTries < 8; nTries++)
    {
        if (!LLM_IsLetterAt(sText, nAt - 1) && !LLM_IsLetterAt(sText, nAt + GetStringLength(sWord))) return nAt;
        nAt = FindSubString(sText, sWord, nAt + 1);
    }
    return -1;
}

// An object's name without colour tokens, which are "<c", three raw bytes and ">", closed by "</c>".
string LLM_Name(object oObject)
{
    string sName = GetName(oObject);
    int nAt = FindSubString(sName, "<c");
    while (nAt >= 0 && GetSubString(sName, nAt + 5, 1) == ">")
    {
        sName = GetStringLeft(sName, nAt) + LLM_From(sName, nAt + 6);
        nAt = FindSubString(sName, "<c");
    }
    nAt = FindSubString(sName, "</c>");
    while (nAt >= 0)
    {
        sName = GetStringLeft(sName, nAt) + LLM_From(sName, nAt + 4);
        nAt = FindSubString(sName, "</c>");
    }
    return LLM_Trim(sName);
}
