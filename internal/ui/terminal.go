package ui

// terminalFilter makes plain text of what a task wrote for a terminal. It removes escape sequences (ECMA-48)
// and control characters, even where two reads part them, and gives each rewrite of a line a line of its own.
type terminalFilter struct {
	place       sequencePlace
	afterReturn bool
}

type sequencePlace int

const (
	inText          sequencePlace = iota
	afterEscape                   // and before the byte that says what follows
	inEscape                      // such as ESC ( B
	inControl                     // such as ESC [ 31 m
	inControlString               // such as a window's title or the address of a link
)

const (
	bell   = '\a'
	escape = '\x1b'
	rubOut = '\x7f'
)

// strip reuses its argument's memory.
func (f *terminalFilter) strip(data []byte) []byte {
	kept := data[:0]
	for _, b := range data {
		if f.swallows(b) || b < ' ' && b != '\t' && b != '\n' && b != '\r' || b == rubOut {
			continue
		}
		switch {
		case f.afterReturn && (b == '\r' || b == '\n'): // Its line has been ended.
		case b == '\r':
			kept = append(kept, '\n')
		default:
			kept = append(kept, b)
		}
		f.afterReturn = b == '\r'
	}
	return kept
}

// swallows reports whether a byte is part of a sequence. None outlasts its line, so a broken one hides little.
func (f *terminalFilter) swallows(b byte) bool {
	place := f.place
	f.place = inText
	switch {
	case b == escape:
		f.place = afterEscape
	case place == inControlString && b != '\n':
		if b != bell {
			f.place = inControlString
		}
	case place == inText || b < ' ' || b > '~':
		return false
	case place == afterEscape && b == '[', place == inControl && b < '@':
		f.place = inControl
	case place == afterEscape && (b == ']' || b == 'P' || b == 'X' || b == '^' || b == '_'):
		f.place = inControlString
	case place != inControl && b < '0':
		f.place = inEscape
	}
	return true
}
