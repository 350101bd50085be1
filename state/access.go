package state

// savedAccess is the part of a section that is about access control.
type savedAccess struct{}

func (l *loader) loadAccess(savedAccess) {}
