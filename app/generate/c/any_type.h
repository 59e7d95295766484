/* Defined for each type of the rule language. */

static inline Type $NAME_undefined($call *call) {
    const Type nothing = ZERO;
    call->undefined = true;
    return nothing;
}

static inline bool $NAME_equal(Type left, Type right) { return left == right; }
