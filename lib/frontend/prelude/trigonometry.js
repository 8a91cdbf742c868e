export const trigonometry = () => ({});
