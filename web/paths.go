package web

import "net/url"

// DraftPath is the address of a draft. Its steps and actions lie below it.
func DraftPath(id string) string { return "/drafts/" + url.PathEscape(id) }

// RunPath is the address of a run's page.
func RunPath(id string) string { return "/runs/" + url.PathEscape(id) }

// DatasetPath is the address of a dataset's page.
func DatasetPath(id string) string { return "/datasets/" + url.PathEscape(id) }

// ClusterPath is the address of a cluster's form.
func ClusterPath(id string) string { return "/clusters/" + url.PathEscape(id) }

// withQuery adds the pairs of names and values whose value is not empty.
func withQuery(path string, pairs ...string) string {
	query := url.Values{}
	for i := 0; i+1 < len(pairs); i += 2 {
		if pairs[i+1] != "" {
			query.Set(pairs[i], pairs[i+1])
		}
	}
	if len(query) == 0 {
		return path
	}
	return path + "?" + query.Encode()
}
