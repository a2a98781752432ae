package diag

import "fmt"

// An InputError is a mistake in a request. Its text says what to do instead.
type InputError string

func (e InputError) Error() string { return string(e) }

// Inputf formats an [InputError].
func Inputf(format string, args ...any) error { return InputError(fmt.Sprintf(format, args...)) }
