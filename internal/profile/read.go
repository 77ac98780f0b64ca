package profile

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/omnebula/omnebula"
	"github.com/omnebula/omnebula/internal/manifest"
)

// maxProfileBytes leaves room in a class's 256 KiB of annotations for the copies that kubectl apply adds.
const maxProfileBytes = 32 << 10

// Read returns the profiles in files, directories and standard input. Kubernetes objects beside them are passed over.
func Read(ctx context.Context, paths []string, stdin io.Reader) ([]*Profile, manifest.Problems) {
	documents, problems := manifest.Read(paths, stdin)
	var profiles []*Profile
	seen := map[string]manifest.Position{}
	for _, d := range documents {
		if d.APIVersion != "" && d.Kind != "" {
			continue
		}
		p, found := Decode(ctx, d)
		if problems = append(problems, found...); p == nil {
			continue
		}
		if first, repeated := seen[p.Family]; repeated {
			problems = append(problems, d.At("family").Errorf("the family %s is already described at %s", p.Family, first))
		}
		seen[p.Family], profiles = d.At("family"), append(profiles, p)
	}
	return profiles, problems
}

// Decode returns the profile in a document, or else its problems. A profile that it returns can be built.
func Decode(ctx context.Context, d manifest.Document) (*Profile, manifest.Problems) {
	var keys map[string]json.RawMessage
	if d.Decode(&keys) != nil {
		return nil, manifest.Problems{d.Position.Errorf("a profile is a map that begins with formatVersion and family")}
	}
	// The version comes first: another format's fields would all be faults.
	if version := keys["formatVersion"]; string(version) != fmt.Sprint(FormatVersion) {
		return nil, manifest.Problems{d.At("formatVersion").Errorf("formatVersion must be %d, without quotes: this omnebula reads no other profile format", FormatVersion)}
	}
	maps.DeleteFunc(keys, func(key string, _ json.RawMessage) bool { return strings.HasPrefix(key, "x-") })
	if d.JSON = encode(keys); len(d.JSON) > maxProfileBytes {
		return nil, manifest.Problems{d.Position.Errorf("the profile is larger than %d KiB as JSON; put large patches into ConfigMaps", maxProfileBytes>>10)}
	}
	p := &Profile{}
	faults := checkShape(d.JSON)
	if len(faults) == 0 {
		if problems := d.DecodeStrict(p); len(problems) > 0 {
			return nil, problems
		}
		faults = p.settle()
	}
	if len(faults) == 0 {
		faults = p.checkTemplates(ctx)
	}
	if len(faults) == 0 {
		return p, nil
	}
	var problems manifest.Problems
	for _, f := range faults {
		problems = append(problems, d.At(f.path).Errorf("%v", f))
	}
	return nil, problems.Sorted()
}

// ShippedFamilies returns the names of the profiles that come with Omnebula.
func ShippedFamilies() []string {
	files, _ := fs.Glob(omnebula.Assets, "profiles/*.yaml")
	for i, file := range files {
		files[i] = strings.TrimSuffix(strings.TrimPrefix(file, "profiles/"), ".yaml")
	}
	return files
}

// ShippedFile returns a shipped profile as it was written.
func ShippedFile(family string) ([]byte, error) {
	if !slices.Contains(ShippedFamilies(), family) {
		return nil, refuse("family", ShippedFamilies(), "no family %.60q is shipped", family)
	}
	return omnebula.Assets.ReadFile("profiles/" + family + ".yaml")
}

// Shipped returns a profile that comes with Omnebula.
func Shipped(family string) (*Profile, error) {
	data, err := ShippedFile(family)
	if err != nil {
		return nil, err
	}
	documents, problems := manifest.Parse(family, data)
	if len(problems) > 0 {
		return nil, problems.Err()
	}
	p := &Profile{}
	if problems := documents[0].DecodeStrict(p); len(problems) > 0 {
		return nil, problems.Err()
	}
	faults := p.settle()
	return p, faults.err()
}

// SetSite changes site settings. It refuses one that the profile lacks with an *Error.
func (p *Profile) SetSite(settings map[string]string) error {
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		if _, found := p.Site[name]; !found {
			return refuse("site."+name, slices.Sorted(maps.Keys(p.Site)), "the family %s has no site setting %.60q", p.Family, name)
		}
	}
	maps.Copy(p.Site, settings)
	return nil
}
