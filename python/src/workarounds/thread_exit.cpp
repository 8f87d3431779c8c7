// While Python before 3.14 exits, it unwinds a thread that asks for the GIL, as any Python code that we call
// may. Our destructors would then crash without it, so the thread sleeps instead, as in later versions. This
// can go with support for 3.13.
#include <unistd.h>
#include <unwind.h>

#include "../gil.hpp"

namespace usmarray::python {

// The unwinder calls a "personality" for each frame that has destructors, handlers or noexcept. The linker's
// --wrap gives this module's frames the second of these in place of the first.
using Personality = _Unwind_Reason_Code(int, _Unwind_Action, std::uint64_t, _Unwind_Exception*,
                                        _Unwind_Context*);
Personality usual_personality asm("__real___gxx_personality_v0");
Personality sleep_if_ended asm("__wrap___gxx_personality_v0");

_Unwind_Reason_Code sleep_if_ended(int version, _Unwind_Action actions, std::uint64_t exception_class,
                                   _Unwind_Exception* exception, _Unwind_Context* context) {
  if (!(actions & _UA_FORCE_UNWIND))
    return usual_personality(version, actions, exception_class, exception, context);
  abandon_call();
  for (;;) pause();
}

}  // namespace usmarray::python
