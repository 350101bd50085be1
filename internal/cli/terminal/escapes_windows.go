package terminal

import "golang.org/x/sys/windows"

// EnableEscapes has a terminal obey escape sequences, and reports whether it can.
func EnableEscapes(stream any) bool {
	var mode uint32
	console := windows.Handle(descriptor(stream))
	return windows.GetConsoleMode(console, &mode) == nil &&
		windows.SetConsoleMode(console, mode|windows.ENABLE_VIRTUAL_TERMINAL_PROCESSING) == nil
}
