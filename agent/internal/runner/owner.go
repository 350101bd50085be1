package runner

import (
	"os"
	"os/user"
	"strconv"
	"strings"

	"github.com/drover-sched/drover/agent/driver"
	"github.com/drover-sched/drover/agent/internal/taskenv"
	"github.com/drover-sched/drover/agent/internal/taskfs"
)

// owner returns who is given the files that are made for the task. Nil means the agent.
func (t *task) owner(env taskenv.Env) *taskfs.Owner {
	name := env.Expand(t.spec().User)
	if chooser, chooses := t.driver().(driver.UserChooser); chooses && name == "" {
		name = chooser.DefaultUser()
	}
	if name == "" || os.Geteuid() != 0 {
		return nil
	}
	return lookUpOwner(name)
}

// lookUpOwner takes USER or USER:GROUP, each a name or a number. It returns nil
// for a name that the host does not know, as a container's may be.
func lookUpOwner(name string) *taskfs.Owner {
	owner, group, hasGroup := strings.Cut(name, ":")
	find := user.Lookup
	if _, err := strconv.Atoi(owner); err == nil {
		find = user.LookupId
	}
	usual := owner
	if account, err := find(owner); err == nil {
		owner, usual = account.Uid, account.Gid
	}
	if !hasGroup {
		group = usual
	} else if found, err := user.LookupGroup(group); err == nil {
		group = found.Gid
	}
	uid, badUser := strconv.Atoi(owner)
	gid, badGroup := strconv.Atoi(group)
	if badUser != nil || badGroup != nil {
		return nil
	}
	return &taskfs.Owner{UID: uid, GID: gid}
}
