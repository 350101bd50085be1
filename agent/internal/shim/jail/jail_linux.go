package jail

import "errors"

// Enter confines the calling thread.
func Enter(Spec) error { return errors.New("isolation is not built yet") }
