// A character's OnDamaged.

#include "llm_inc_pain"

void main()
{
    // A delayed call works out its arguments late, when the event is over.
    object oDamager = GetLastDamager();
    int nDamage = GetTotalDamageDealt();
    DelayCommand(0.0, LLM_FeelPain(oDamager, nDamage));
    LLM_RunPrevious("llm_on_damaged");
}
