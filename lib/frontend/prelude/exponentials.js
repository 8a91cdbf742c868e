export const exponentials = () => ({});
