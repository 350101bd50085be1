//go:build !unix

package artifact

import "os/exec"

// isolate has nothing to do here. Git's children end when their pipes close.
func isolate(*exec.Cmd) {}
