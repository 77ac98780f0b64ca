package release

import (
	"context"
	"sync"

	"github.com/omnebula/omnebula/internal/profile"
)

// classFiles has the class of each shipped family, under the name by which clusterctl finds it.
var classFiles = sync.OnceValues(func() (map[string][]byte, error) {
	files := map[string][]byte{}
	for _, family := range profile.ShippedFamilies() {
		p, err := profile.Shipped(family)
		if err != nil {
			return nil, err
		}
		if files["clusterclass-"+family+".yaml"], err = p.Manifests(context.Background(), ""); err != nil {
			return nil, err
		}
	}
	return files, nil
})
