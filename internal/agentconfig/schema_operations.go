package agentconfig

func (l *loader) limitsBlock() rule          { return l.inert }
func (l *loader) telemetryBlock() rule       { return l.inert }
func (l *loader) enableDebug(e *entry) error { return l.inert(e) }
