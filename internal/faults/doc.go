// Package faults holds only tests. They kill, pause and partition the real processes
// of a cluster under load, and check what became of the work: see docs/faults.md.
package faults
