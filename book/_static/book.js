// Search results quote their pages by fetching them, which a browser forbids under file://.
if (location.protocol === "file:") DOCUMENTATION_OPTIONS.SHOW_SEARCH_SUMMARY = false;
