package process

import (
	"fmt"
	"slices"
	"strings"

	"github.com/drover-sched/drover/agent/internal/shim/jail"
	"github.com/drover-sched/drover/internal/suggest"
)

// capSet has a bit for each capability, by its number.
type capSet uint64

var defaultCaps = []string{
	"audit_write", "chown", "dac_override", "fowner", "fsetid", "kill", "mknod",
	"net_bind_service", "setfcap", "setgid", "setpcap", "setuid", "sys_chroot",
}

// parseCaps returns the capabilities that are named, and whether "all" is among the names.
func parseCaps(names []string) (set capSet, all bool, err error) {
	known := jail.Capabilities()
	for _, given := range names {
		name := strings.TrimPrefix(strings.ToLower(given), "cap_")
		switch number := slices.Index(known, name); {
		case name == "all":
			all = true
		case number < 0:
			return 0, false, fmt.Errorf("%q is not a capability%s", given, suggest.Hint(name, known))
		default:
			set |= 1 << number
		}
	}
	return set, all, nil
}

func parseAllowedCaps(names []string) (capSet, error) {
	if names == nil {
		names = defaultCaps
	}
	set, all, err := parseCaps(names)
	if all {
		set = 1<<len(jail.Capabilities()) - 1
	}
	return set, err
}

// chooseCaps returns what a task has if it runs as root, and what it has otherwise.
// The defaults would make any user as good as root, so other users get only
// net_bind_service, and what they ask for.
func chooseCaps(allowed capSet, add, drop []string) (root, others capSet, err error) {
	added, addAll, err := parseCaps(add)
	if err != nil {
		return 0, 0, fmt.Errorf("cap_add: %w", err)
	}
	dropped, dropAll, err := parseCaps(drop)
	if err != nil {
		return 0, 0, fmt.Errorf("cap_drop: %w", err)
	}
	if refused := added &^ allowed; refused != 0 {
		return 0, 0, fmt.Errorf("cap_add: this node's allow_caps does not have %s", refused)
	}
	if addAll {
		added |= allowed &^ dropped
	}
	base, _, _ := parseCaps(defaultCaps)
	if base &= allowed &^ dropped; dropAll {
		base = 0
	}
	harmless, _, _ := parseCaps([]string{"net_bind_service"})
	return base | added, base&harmless | added, nil
}

func (s capSet) numbers() []uintptr {
	var numbers []uintptr
	for number := range uintptr(64) {
		if s&(1<<number) != 0 {
			numbers = append(numbers, number)
		}
	}
	return numbers
}

func (s capSet) String() string {
	var names []string
	for _, number := range s.numbers() {
		names = append(names, jail.Capabilities()[number])
	}
	return strings.Join(names, ", ")
}
