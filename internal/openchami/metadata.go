package openchami

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"slices"
	"unicode/utf8"

	"sigs.k8s.io/yaml"
)

// MaxData is the size limit of a group's cloud-init data.
const MaxData = 512 << 10

// MetadataStore keeps cloud-init data for the members of an SMD group. Anyone who reaches the service
// can read it. Errors never quote the data.
type MetadataStore interface {
	// Check refuses data that the service would not serve unchanged. It makes no call.
	Check(data []byte) error
	// Put makes data the only content of the group.
	Put(ctx context.Context, group string, data []byte) error
	// Holds reports whether data is the group's content.
	Holds(ctx context.Context, group string, data []byte) (bool, error)
	// Delete removes the group's content, if it has any.
	Delete(ctx context.Context, group string) error
}

func checkSize(data []byte) error {
	if len(data) > MaxData {
		return failure(Refused, "the data is larger than the limit of %d KiB", MaxData>>10)
	}
	return nil
}

// metadataService keeps data in metadata-service, which renders it as a template.
type metadataService struct{ api service }

type metadataGroup struct {
	Metadata resourceMeta `json:"metadata"`
	Spec     struct {
		Template string `json:"template"`
	} `json:"spec"`
}

func (metadataService) Check(data []byte) error {
	if err := checkSize(data); err != nil {
		return err
	}
	if !utf8.Valid(data) {
		return failure(Refused, "metadata-service would alter the data, which is not UTF-8 text")
	}
	for _, opening := range []string{"{{", "{%", "{#"} {
		if before, _, found := bytes.Cut(data, []byte(opening)); found {
			return failure(Refused, "metadata-service would alter the data: it reads the %q in line %d as a template of its own",
				opening, bytes.Count(before, []byte("\n"))+1)
		}
	}
	if converted, err := yaml.YAMLToJSON(data); err != nil || !bytes.HasPrefix(converted, []byte("{")) {
		return failure(Refused, "metadata-service takes only a YAML mapping, such as a #cloud-config")
	}
	return nil
}

// named lists all groups, because names are not unique and only a UID selects one.
func (m metadataService) named(ctx context.Context, name string) ([]metadataGroup, error) {
	groups, err := list[[]metadataGroup](ctx, m.api, "/groups")
	return slices.DeleteFunc(groups, func(g metadataGroup) bool { return g.Metadata.Name != name }), err
}

func (m metadataService) Put(ctx context.Context, group string, data []byte) error {
	if err := m.Check(data); err != nil {
		return err
	}
	present, err := m.named(ctx, group)
	if err != nil {
		return err
	}
	body := metadataGroup{Metadata: resourceMeta{Name: group}}
	body.Spec.Template = string(data)
	switch {
	case len(present) == 0:
		_, err = m.api.do(ctx, call{method: http.MethodPost, path: "/groups", body: body, confidential: true})
		return err
	case present[0].Spec != body.Spec:
		if err := m.api.change(ctx, "/groups", present[0].Metadata.UID, call{method: http.MethodPut, body: body, confidential: true}); err != nil {
			return err
		}
	}
	return m.remove(ctx, present[1:])
}

func (m metadataService) Holds(ctx context.Context, group string, data []byte) (bool, error) {
	present, err := m.named(ctx, group)
	return len(present) > 0 && !slices.ContainsFunc(present, func(g metadataGroup) bool { return g.Spec.Template != string(data) }), err
}

func (m metadataService) Delete(ctx context.Context, group string) error {
	present, err := m.named(ctx, group)
	if err != nil {
		return err
	}
	return m.remove(ctx, present)
}

func (m metadataService) remove(ctx context.Context, groups []metadataGroup) error {
	for _, group := range groups {
		if err := ignoreNotFound(m.api.change(ctx, "/groups", group.Metadata.UID, call{method: http.MethodDelete})); err != nil {
			return err
		}
	}
	return nil
}

// cloudInit keeps data in the cloud-init server, which serves the bytes as they are.
type cloudInit struct{ api service }

const cloudInitGroups = "/admin/groups"

type cloudInitGroup struct {
	Name string `json:"name"`
	File struct {
		Content  string `json:"content"`
		Encoding string `json:"encoding"`
	} `json:"file"`
}

func (cloudInit) Check(data []byte) error { return checkSize(data) }

func (c cloudInit) Put(ctx context.Context, group string, data []byte) error {
	if err := c.Check(data); err != nil {
		return err
	}
	body := cloudInitGroup{Name: group}
	body.File.Content, body.File.Encoding = base64.StdEncoding.EncodeToString(data), "base64"
	return c.api.change(ctx, cloudInitGroups, group, call{method: http.MethodPut, body: body, confidential: true})
}

// Holds accepts the content as it was sent, or decoded.
func (c cloudInit) Holds(ctx context.Context, group string, data []byte) (bool, error) {
	groups, err := list[map[string]cloudInitGroup](ctx, c.api, cloudInitGroups)
	found, present := groups[group]
	return present && (found.File.Content == base64.StdEncoding.EncodeToString(data) || found.File.Content == string(data)), err
}

// Delete lists the groups first, because this server's 404 cannot be told from a gateway's.
func (c cloudInit) Delete(ctx context.Context, group string) error {
	groups, err := list[map[string]json.RawMessage](ctx, c.api, cloudInitGroups)
	if _, present := groups[group]; !present {
		return err
	}
	return c.api.change(ctx, cloudInitGroups, group, call{method: http.MethodDelete})
}
