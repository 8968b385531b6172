#pragma once

// Marks the planner and the training of networks and models, which take long to compile. With the
// headers alone they are inline. With baleen::compiled they are in the library, and a program sees
// only declarations.
#ifdef BALEEN_COMPILED
#define BALEEN_PRECOMPILED
#else
#define BALEEN_PRECOMPILED inline
#endif
