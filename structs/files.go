package structs

import (
	"io/fs"
	"time"
)

// LogStream is one of a task's two outputs.
type LogStream string

// The streams.
const (
	Stdout LogStream = "stdout" // standard output
	Stderr LogStream = "stderr" // standard error
)

// LogRequest asks for a task's output.
type LogRequest struct {
	Task   string    // its name
	Stream LogStream // empty means Stdout
	// Offset skips that many of the bytes that are kept or, with FromEnd, all but that many.
	Offset  int64
	FromEnd bool // count Offset back from the end
	// Follow waits for more output, across restarts, until the task is dead for good.
	Follow bool
}

// FileRequest asks for the content of a file in an allocation's folder.
type FileRequest struct {
	Path string // from that folder, with slashes
	// Offset skips that many bytes or, with FromEnd, all but that many.
	Offset  int64
	FromEnd bool  // count Offset back from the end
	Limit   int64 // the most bytes to read; 0 means no limit
	// Follow waits for more, until the file is deleted or every task is dead for
	// good. A file that is cut short or replaced is read again from its start.
	Follow bool
}

// FileInfo describes an entry of an allocation's folder.
type FileInfo struct {
	Name        string      // the last element of its path
	Size        int64       // in bytes
	Mode        fs.FileMode // its type and permissions
	ModTime     time.Time   // when it last changed
	ContentType string      // guessed from the content; empty in a listing
}
