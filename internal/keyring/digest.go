package keyring

import (
	"slices"
	"strings"
)

// Digest is the same for two rings if they have the same keys. It is no secret.
func (r *Ring) Digest() string {
	var ids []string
	for _, k := range r.all() {
		ids = append(ids, k.ID)
	}
	slices.Sort(ids)
	return strings.Join(ids, " ")
}
