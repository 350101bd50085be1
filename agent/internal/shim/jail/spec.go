// Package jail gives a thread, and so the processes that it forks, a root and
// namespaces of their own, and takes away their privileges.
package jail

// Spec describes a jail.
type Spec struct {
	// Root is the folder that becomes "/". Only mount points and links are added
	// to it: the mounts exist in the jail's namespace alone.
	Root string
	// System is the host's programs and settings. They are read-only, and those
	// that the host lacks are left out. Files that Root has in their place show through.
	System []Mount
	Mounts []Mount // in order, after System

	HostPID, HostIPC bool

	Allowed []uintptr // the capabilities that a process can ever have; root has them all
	Held    []uintptr // those that any other user has
}

// Mount shows a file or folder of the host.
type Mount struct {
	Source   string
	Target   string // an absolute path in the jail
	ReadOnly bool
	Follow   bool // mounts that the host later makes under Source appear too
}
