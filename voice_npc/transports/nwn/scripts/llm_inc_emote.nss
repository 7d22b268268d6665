// Shows an emotion on the caller.

#include "llm_inc_cast"

void LLM_Glow(object oObject, int nVisual)
{
    ApplyEffectToObject(DURATION_TYPE_INSTANT, EffectVisualEffect(nVisual), oObject);
}

// An unknown emotion shows nothing.
void LLM_Express(string sEmotion)
{
    if (!LLM_IsCreature(OBJECT_SELF))
    {
        // A placeable has no body, but the two gestures that stand in for speech must still be seen.
        if (sEmotion == "NOD") LLM_Glow(OBJECT_SELF, VFX_IMP_HEAD_MIND);
        else if (sEmotion == "BUSY") LLM_Glow(OBJECT_SELF, VFX_IMP_HEAD_ODD);
    }
    else if (sEmotion == "NOD") PlayAnimation(ANIMATION_LOOPING_LISTEN, 1.0, 1.5);
    else if (sEmotion == "BOW") PlayAnimation(ANIMATION_FIREFORGET_BOW);
    else if (sEmotion == "LAUGHING") PlayAnimation(ANIMATION_LOOPING_TALK_LAUGHING, 1.0, 2.0);
    else if (sEmotion == "ANGRY") PlayAnimation(ANIMATION_LOOPING_TALK_FORCEFUL, 1.0, 2.0);
    else if (sEmotion == "TAUNT") PlayAnimation(ANIMATION_FIREFORGET_TAUNT);
    else if (sEmotion == "CHEER") PlayAnimation(ANIMATION_FIREFORGET_VICTORY1);
    else if (sEmotion == "GREETING") PlayAnimation(ANIMATION_FIREFORGET_GREETING);
    else if (sEmotion == "BUSY") PlayAnimation(ANIMATION_FIREFORGET_PAUSE_SCRATCH_HEAD);
}
