package acl

import (
	"github.com/drover-sched/drover/internal/ids"
	"github.com/drover-sched/drover/structs"
)

// CheckTokenSecret checks a secret that an operator chose. The error does not repeat it.
func CheckTokenSecret(secret string) error {
	if !ids.IsUUID(secret) {
		return structs.ErrInvalid.Withf("a token's secret must be a UUID, as uuidgen prints")
	}
	return nil
}
