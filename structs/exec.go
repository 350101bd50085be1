package structs

import "io"

// Command is a program to run beside a task.
type Command struct {
	Args []string // the program, and then its arguments
	TTY  bool     // give it a terminal, whose output all goes to Stdout
}

// Streams connects a [Command] to its caller. Any of them may be nil.
type Streams struct {
	Stdin          io.Reader           // nil gives the command no input
	Stdout, Stderr io.Writer           // nil discards the output
	Resize         <-chan TerminalSize // the terminal's size, each time that it changes
}

// TerminalSize is in characters.
type TerminalSize struct {
	Width, Height int // columns and rows
}
