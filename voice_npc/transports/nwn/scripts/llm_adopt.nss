// Optional: ExecuteScript("llm_adopt", oCreature) makes a new character feel pain before the next heartbeat finds it.

#include "llm_inc_hook"

void main()
{
    if (LLM_IsCharacter(OBJECT_SELF)) LLM_Adopt(OBJECT_SELF);
}
