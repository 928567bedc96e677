/* The linkage of liblockstep-det, which stands apart from liblockstep. */
#ifndef LOCKSTEP_DET_API_H
#define LOCKSTEP_DET_API_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#if defined(_WIN32) && defined(LOCKSTEP_DET_BUILDING_DLL)
#define LOCKSTEP_DET_VISIBLE __declspec(dllexport)
#elif defined(__GNUC__) && !defined(_WIN32)
#define LOCKSTEP_DET_VISIBLE __attribute__((visibility("default")))
#else
#define LOCKSTEP_DET_VISIBLE
#endif

#ifdef __cplusplus
#define LOCKSTEP_DET_API extern "C" LOCKSTEP_DET_VISIBLE
#else
#define LOCKSTEP_DET_API LOCKSTEP_DET_VISIBLE
#endif

#endif
