package jail

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"golang.org/x/sys/unix"
)

// limitPrivileges closes each way by which a program started from this thread
// could get a capability that is not allowed.
func limitPrivileges(spec Spec) error {
	for _, capability := range spec.Held {
		if has, _ := unix.PrctlRetInt(unix.PR_CAPBSET_READ, capability, 0, 0, 0); has != 1 {
			return fmt.Errorf("the agent itself lacks the capability %s", Capabilities()[capability])
		}
	}
	for capability := range uintptr(64) {
		if slices.Contains(spec.Allowed, capability) {
			continue
		}
		// The kernel calls one that it does not know invalid.
		if err := unix.Prctl(unix.PR_CAPBSET_DROP, capability, 0, 0, 0); err != nil && !errors.Is(err, unix.EINVAL) {
			return fmt.Errorf("dropping capabilities: %w", err)
		}
	}
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	var sets [2]unix.CapUserData
	if err := unix.Capget(&header, &sets[0]); err != nil {
		return os.NewSyscallError("capget", err)
	}
	sets[0].Inheritable, sets[1].Inheritable = 0, 0 // which empties the ambient set too
	return errors.Join(
		os.NewSyscallError("capset", unix.Capset(&header, &sets[0])),
		os.NewSyscallError("setting no_new_privs", unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)),
	)
}
