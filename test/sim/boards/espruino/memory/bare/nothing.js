var nothing;
