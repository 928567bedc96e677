lockstep_test(compat_reserved SOURCES test_reserved.c USES lockstep_static ls_base)
