// A character's OnPhysicalAttacked.

#include "llm_inc_pain"

void main()
{
    object oAttacker = GetLastAttacker();
    // Delayed, to leave the creature's own combat script all of this event's instructions.
    DelayCommand(0.0, LLM_FeelPain(oAttacker, 0));
    LLM_RunPrevious("llm_on_attacked");
}
