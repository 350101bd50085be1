package artifact

import (
	"bytes"
	"errors"
	"io"
	"slices"
)

// programStarts are how scripts, ELF files and Mach-O files begin.
var programStarts = []string{"#!", "\x7fELF", "\xcf\xfa\xed\xfe", "\xca\xfe\xba\xbe"}

// markProgram lets whoever may read a single file run it, if it is a program. A
// download comes with no mode, and is often the task's command.
func (s *stage) markProgram(got result) error {
	if got.name == "" {
		return nil
	}
	file, err := s.Open(got.path)
	if err != nil {
		return err
	}
	defer file.Close()
	head, readErr := io.ReadAll(io.LimitReader(file, 4))
	info, statErr := file.Stat()
	if err := errors.Join(readErr, statErr); err != nil {
		return err
	}
	if !slices.ContainsFunc(programStarts, func(start string) bool { return bytes.HasPrefix(head, []byte(start)) }) {
		return nil
	}
	mode := info.Mode().Perm()
	return file.Chmod(mode | mode&0o444>>2)
}
