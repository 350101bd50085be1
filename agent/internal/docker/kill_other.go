//go:build !linux

package docker

// killInContainer can do nothing here, as containers run in a virtual machine.
func killInContainer(int, string) {}
